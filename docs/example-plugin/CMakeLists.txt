cmake_minimum_required(VERSION 4.4)
project(one_file LANGUAGES CXX)

find_package(opsmith 0.1 REQUIRED)
opsmith_add_plugin(one_file SOURCES gate.cpp)
