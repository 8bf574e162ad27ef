// Meson compiles these once, and not again for each file of tests.
#include <gtest/gtest.h>
#include <mvreduce/mvreduce.hpp>

#include <random>
