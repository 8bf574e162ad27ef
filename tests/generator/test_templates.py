"""A user's own template, with the vocabulary bare or in Jinja's braces."""

import pytest

FUNCTORS = "from mvreduce import *\nmacro_functor(INNAME='dot', INFUNC='MULTT(CONJ(a), b)')\n"

BARE = """
inline Tgpu INNAME(serial)(int n, const Tgpu *x, const Tgpu *y) {
  Tgpu sum = MAKED(0);
  for (int i = 0; i < n; ++i) IADD(sum, INFUNC(x[i], y[i]));
  return sum;
}
inline double Zgpu(words)(Tgpu a) {
  const Tgpu b = ADD(MULTT(CONJ(a), a), NEG(ADD(MULTD(a, 2), MULDT(3, a))));
#if GPU_USE_COMPLEX
  return REAL(b) + 100 * IMAG(b);
#else
  return REAL(b) + IMAG(b) + REDUCE_THREADS;
#endif
}
"""

BRACES = """
inline {{ Tgpu }} {{ INNAME("serial") }}(int n, const {{ Tgpu }} *x, const {{ Tgpu }} *y) {
  {{ Tgpu }} sum = {{ MAKED(0) }};
  for (int i = 0; i < n; ++i) {{ IADD("sum", INFUNC("x[i]", "y[i]")) }};
  return sum;
}
inline double {{ Zgpu("words") }}({{ Tgpu }} a) {
  const {{ Tgpu }} b = {{ ADD(MULTT(CONJ("a"), "a"), NEG(ADD(MULTD("a", 2), MULDT(3, "a")))) }};
{% if GPU_USE_COMPLEX %}
  return {{ REAL("b") }} + 100 * {{ IMAG("b") }};
{% else %}
  return {{ REAL("b") }} + {{ IMAG("b") }} + {{ REDUCE_THREADS }};
{% endif %}
}
"""

MAIN = """
#include <cstdio>
#include "out/mvr_mine_serial.hpp"
int main() {
  const mvr::math::C x[] = {{1, 2}, {3, 4}}, y[] = {{5, 6}, {7, 8}};
  const double u[] = {1, 2};
  const auto dot = dot_c_serial(2, x, y);
  std::printf("%g %g %g %g %g", dot.re, dot.im, dot_d_serial(2, u, u), words_z({1, 2}), words_s(3));
}
"""


@pytest.mark.parametrize("template", [BARE, BRACES], ids=["bare", "braces"])
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_speaks_the_vocabulary(generate, project, tmp_path, template, newline, encoding):
    (tmp_path / "serial.hpp.j2").write_text(template, encoding, newline=newline)
    assert generate(FUNCTORS, "--template", "serial.hpp.j2").returncode == 0
    (tmp_path / "main.cpp").write_text(MAIN)
    project.succeed(*project.cxx, "main.cpp", "-o", "main", cwd=tmp_path)
    assert project.succeed(tmp_path / "main") == "70 -8 5 -1000 250"


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("{{ Tcpu }}", "'Tcpu' is undefined"),
        ("{% fi %}", "unknown tag"),
        ("{{ ADD(1) }}", "1 operands"),
    ],
)
def test_a_mistake_gives_file_and_line(generate, tmp_path, mistake, cause):
    (tmp_path / "bad.cu.j2").write_text(f"// fine\n{mistake}\n")
    done = generate(FUNCTORS, "--template", "bad.cu.j2")
    assert done.returncode == 1
    assert "bad.cu.j2:2: " in done.stderr
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()
