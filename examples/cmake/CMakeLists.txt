cmake_minimum_required(VERSION 3.20)
project(checks CXX)

find_package(mvreduce 1.0 REQUIRED)

# Two libraries of functors in one program: a shared one, and one that the call makes.
add_library(angles SHARED)
mvreduce_add_functors(angles FILES angles.py)
mvreduce_add_functors(outliers FILES outliers.py)

add_executable(checks main.cpp)
target_link_libraries(checks PRIVATE angles outliers)
