// Functors from two libraries and a shipped one, on one context. With "cuda" they run on the GPU.
#include <mvreduce/mvreduce.hpp>

#include <iostream>
#include <string>

#include "mvr_angles.hpp"
#include "mvr_outliers.hpp"

int main(int argc, char **argv) try {
  const bool on_gpu = argc > 1 && std::string(argv[1]) == "cuda";
  const mvr::Context context = on_gpu ? mvr::Context::cuda() : mvr::Context::cpu();
  context.set_host_vectors(true);  // a solver would keep them on the device

  const double data[] = {3, -4, 4, -3};
  const mvr::Vectors x{data, 2}, y{data + 2, 2};
  const auto found = mvr::outliers(context, 3.5, x);
  std::cout << "dotc " << mvr::dotc(context, x, y)[0] << '\n';
  std::cout << "cosine " << mvr::cosine(context, x, y)[0] << '\n';
  std::cout << found.beyond[0] << " beyond, at " << found.worst[0] << '\n';
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
