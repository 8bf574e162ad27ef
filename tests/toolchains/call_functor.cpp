// Makes one reproducible call of a functor that is linked into this program, which may be for
// another processor than Python's. It takes the function's name, and reads its arguments after the
// context: for each, a word, or -1 and then the size and bytes of an array. It writes the arrays
// out.
#include <dlfcn.h>
#include <mvreduce/context.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <tuple>
#include <vector>

int main(int /*argc*/, char **argv) {
  mvr_context *context = nullptr;
  mvr_create_cpu(&context);
  mvr_set_reproducible(context, 1);

  std::array<std::int64_t, 32> words{reinterpret_cast<std::int64_t>(context)};
  std::vector<std::vector<char>> arrays;
  for (std::size_t i = 1; i < words.size() && std::fread(&words[i], 8, 1, stdin) == 1; ++i) {
    if (words[i] != -1) continue;
    std::size_t bytes = 0;
    if (std::fread(&bytes, 8, 1, stdin) != 1) return 1;
    if (std::fread(arrays.emplace_back(bytes).data(), 1, bytes, stdin) != bytes) return 1;
    words[i] = reinterpret_cast<std::int64_t>(arrays.back().data());
  }
  // Every argument is a pointer or a 64-bit integer, and a function ignores those beyond its own.
  const auto call = [&](auto... word) {
    return reinterpret_cast<mvr_status (*)(decltype(word)...)>(dlsym(RTLD_DEFAULT, argv[1]))(
        word...);
  };
  if (std::apply(call, words) != MVR_SUCCESS) return 1;
  for (const std::vector<char> &array : arrays) std::fwrite(array.data(), 1, array.size(), stdout);
  mvr_destroy(context);
}
