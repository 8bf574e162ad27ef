// A functor of our own beside a shipped one. With the argument "cuda" they run on the GPU.
#include <mvreduce/mvreduce.hpp>

#include <iostream>
#include <string>

#include "mvr_weights.hpp"

int main(int argc, char **argv) try {
  const bool on_gpu = argc > 1 && std::string(argv[1]) == "cuda";
  const mvr::Context context = on_gpu ? mvr::Context::cuda() : mvr::Context::cpu();
  context.set_host_vectors(true);  // a solver would keep them on the device

  const double weights[] = {1, 1, 2}, values[] = {2, 4, 7};
  const mvr::Vectors w{weights, 3}, x{values, 3};
  std::cout << "dotc " << mvr::dotc(context, w, x)[0] << '\n';
  std::cout << "weighted mean " << mvr::weighted_mean(context, w, x)[0] << '\n';
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
