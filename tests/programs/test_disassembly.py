"""What the kernels' machine code must be like. No kernel runs."""

import re
import shutil

import pytest

FLOAT_DOTS = """from mvreduce import *
instantiate("dotc", variants=["h ch qh", Variant("fc", "complex float", arithmetic="float")])
"""
VECTORISED_DOTC = r"batch_kernel<\S+dotc_(\w+)_on_gpu, \S+Plain, \S+<(\d+), (\d+), \d+, \S+\)2,"
IN_DOUBLE = r"\b(DADD|DMUL|DFMA|DSETP|DMNMX|DMMA|[FI]2[FI]\S*\.F64|MUFU\.\w+64H)"


@pytest.fixture
def cuobjdump(toolkit):
    programs = [
        shutil.which(name) or shutil.which(name, path=toolkit / "bin")
        for name in ("cuobjdump", "nvdisasm")
    ]
    if not all(programs):
        pytest.skip("the toolkit has no cuobjdump and nvdisasm")
    return programs[0]


def main_loop(code):
    """The instructions of the shortest loop that loads 16 bytes of a vector."""
    lines = {int(at, 16): text for at, text in re.findall(r"/\*(\w{4,})\*/\s+(.*?);", code)}
    jumps = ((re.search(r"BRA.* 0x(\w+)", text), at) for at, text in lines.items())
    spans = [(int(jump[1], 16), at) for jump, at in jumps if jump]
    loops = [[lines[i] for i in range(start, end + 1, 16)] for start, end in spans]
    return min(
        (loop for loop in loops if any(re.search(r"LDG\.E\S*\.128 ", i) for i in loop)), key=len
    )


def test_no_shipped_kernel_spills_in_the_default_mode(project, cuobjdump):
    """That holds for the card and the toolkit that the kernels are tuned with."""
    if "release 13." not in project.succeed("nvcc", "--version"):
        pytest.skip("the kernels are tuned with CUDA 13")
    usage = project.succeed(cuobjdump, "-res-usage", "-arch", "sm_90", project.library)
    stacks = dict(re.findall(r"Function (\S+):\s+REG:\d+ STACK:(\d+)", usage))
    if not stacks:
        pytest.skip("the library has no code for sm_90")
    # The rounded sites of the largest steps leave no registers for the schedule of segments.
    may_spill = re.compile(r"Binned|segments_kernel.*(cg3_(first_)?step|bicgstab_update)_qh")
    assert [n for n, stack in stacks.items() if stack != "0" and not may_spill.search(n)] == []


def test_a_float_dotc_has_one_double_instruction_for_four_elements(
    project, cuobjdump, generate, tmp_path
):
    assert generate(FLOAT_DOTS).returncode == 0
    nvcc = ["nvcc", "-std=c++17", "-arch=sm_90", f"-I{project.root}/src", "-cubin"]
    project.succeed(*nvcc, "out/mvr_mine_cuda.cu", "-o", "dots.cubin", cwd=tmp_path)
    counted = {}
    for code in project.succeed(cuobjdump, "-sass", tmp_path / "dots.cubin").split("Function : ")[
        1:
    ]:
        name = project.succeed("c++filt", code.split()[0])
        if tile := re.search(VECTORISED_DOTC, name):
            in_double = sum(bool(re.search(IN_DOUBLE, text)) for text in main_loop(code))
            counted[tile[1]] = in_double / (int(tile[2]) * int(tile[3]))
    assert counted.keys() == {"h", "ch", "qh", "fc"}
    assert all(0 < share <= 1 / 4 for share in counted.values()), counted
