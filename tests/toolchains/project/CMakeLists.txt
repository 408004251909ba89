cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
project(app LANGUAGES CXX CUDA)

add_executable(app main.cu kernels.cu damp.cu)
set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
