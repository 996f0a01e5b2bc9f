#pragma once

// The device that the compiler, the runner and the calibration all use.

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace opencl {

struct Session {
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  char name[256] = "";

  template <class T>
  T ask(cl_device_info question) const {
    T answer{};
    clGetDeviceInfo(device, question, sizeof answer, &answer, nullptr);
    return answer;
  }

  /// Takes the lane's device, among those with shared virtual memory whose names contain OPSMITH_OPENCL_DEVICE.
  bool open() {
    const char* wanted = getenv("OPSMITH_OPENCL_DEVICE");
    const char* number = getenv("OPSMITH_DEVICE");
    int to_skip = number != nullptr ? atoi(number) : 0;
    cl_platform_id platforms[16] = {};
    clGetPlatformIDs(16, platforms, nullptr);
    for (cl_platform_id platform : platforms) {
      cl_device_id devices[64] = {};
      if (platform != nullptr) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 64, devices, nullptr);
      for (cl_device_id each : devices) {
        device = each;
        if (each == nullptr || clGetDeviceInfo(each, CL_DEVICE_NAME, sizeof name, name, nullptr) != CL_SUCCESS)
          continue;
        if (ask<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) == 0 || (wanted != nullptr && !strstr(name, wanted))) continue;
        if (to_skip-- > 0) continue;
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        const cl_queue_properties with_clock[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
        queue = clCreateCommandQueueWithProperties(context, device, with_clock, nullptr);
        return queue != nullptr;
      }
    }
    return false;
  }

  /// Null if it does not compile. The compiler's words go to standard error.
  cl_program compile(const char* source) const {
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    if (clBuildProgram(program, 1, &device, "-I.", nullptr, nullptr) == CL_SUCCESS) return program;
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    char* log = static_cast<char*>(calloc(size + 1, 1));
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, nullptr);
    fputs(log, stderr);
    return nullptr;
  }
};

inline constexpr const char* no_device = "none has shared virtual memory and a name that fits OPSMITH_OPENCL_DEVICE";

}  // namespace opencl
