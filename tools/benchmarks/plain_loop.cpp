// Times a kernel as its user would: on tensors that are allocated once, with calls back to back. It is the
// independent check of opsmith's clock, and so shares no code with it.
//
//   plain_loop LIBRARY SECONDS FIELD...
//
// Each FIELD is the next 8 bytes of op::Args: in:DTYPE:COUNT or out:DTYPE:COUNT for a tensor, or word:bits:INTEGER.
// It prints three medians in microseconds: the kernel, the kernel and then a read of its outputs, and that read alone.

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <random>
#include <span>
#include <sstream>
#include <string>
#include <vector>

namespace {

constexpr size_t alignment = 64;
/// Calls are timed in groups that last about this long, beside which reading the clock costs nothing.
constexpr double group_seconds = 100e-6;
constexpr size_t fewest_groups = 5;
/// The share of a measurement's time that is first spent on warming caches and threads.
constexpr double warm_up_share = 0.3;
/// Large tensors repeat this many random values, as drawing them all would take longer than timing them.
constexpr size_t distinct_values = 65521;

/// Zeroed, and rounded up to whole cache lines.
std::span<uint32_t> allocate(size_t bytes) {
  const size_t rounded = (bytes + alignment - 1) / alignment * alignment;
  if (rounded == 0) return {};
  const std::span words(static_cast<uint32_t*>(std::aligned_alloc(alignment, rounded)), rounded / sizeof(uint32_t));
  std::ranges::fill(words, 0);
  return words;
}

template <class Real>
std::span<uint32_t> normal_values(size_t count, std::mt19937& random) {
  const std::span<uint32_t> memory = allocate(count * sizeof(Real));
  auto* values = reinterpret_cast<Real*>(memory.data());
  std::normal_distribution<float> normal;
  for (size_t i = 0; i < count; ++i)
    values[i] = i < distinct_values ? static_cast<Real>(normal(random)) : values[i - distinct_values];
  return memory;
}

template <class Index>
std::span<uint32_t> permutation(size_t count, std::mt19937& random) {
  const std::span<uint32_t> memory = allocate(count * sizeof(Index));
  auto* indices = reinterpret_cast<Index*>(memory.data());
  std::iota(indices, indices + count, 0);
  std::shuffle(indices, indices + count, random);
  return memory;
}

std::span<uint32_t> make_tensor(const std::string& dtype, size_t count, std::mt19937& random) {
  if (dtype == "fp32") return normal_values<float>(count, random);
  if (dtype == "fp16") return normal_values<_Float16>(count, random);
  return dtype == "int32" ? permutation<int32_t>(count, random) : permutation<int64_t>(count, random);
}

template <class Work>
double seconds_of(size_t repeats, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  for (size_t i = 0; i < repeats; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Work>
double median_us(double seconds, const Work& work) {
  double fastest = seconds_of(1, work);
  for (double spent = fastest; spent < warm_up_share * seconds;) {
    const double call = seconds_of(1, work);
    fastest = std::min(fastest, call);
    spent += call;
  }
  const auto repeats = static_cast<size_t>(group_seconds / fastest) + 1;
  std::vector<double> groups;
  for (double spent = 0; spent < seconds || groups.size() < fewest_groups; spent += groups.back())
    groups.push_back(seconds_of(repeats, work));
  std::ranges::sort(groups);
  return groups[groups.size() / 2] / static_cast<double>(repeats) * 1e6;
}

/// Keeps the compiler from dropping the reads.
volatile uint32_t consumed;

/// The lightest consumer of an output. After a threaded kernel it is threaded too, as the next operator would be.
void consume(std::span<const uint32_t> output, bool is_threaded) {
  const uint32_t* words = output.data();
  const size_t count = output.size();
  uint32_t bits = 0;
  if (is_threaded) {
#pragma omp parallel for simd schedule(static) reduction(| : bits)
    for (size_t i = 0; i < count; ++i) bits |= words[i];
  } else {
    for (size_t i = 0; i < count; ++i) bits |= words[i];
  }
  consumed = bits;
}

bool has_started_threads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) > 1; }

struct Arguments {
  std::vector<uint64_t> words;
  std::vector<std::span<uint32_t>> outputs;
};

Arguments make_arguments(std::span<char*> fields) {
  Arguments arguments;
  std::mt19937 random;
  for (const char* field : fields) {
    std::istringstream parts(field);
    std::string role;
    std::string dtype;
    uint64_t number = 0;
    std::getline(std::getline(parts, role, ':'), dtype, ':') >> number;
    if (role == "word") {
      arguments.words.push_back(number);
      continue;
    }
    const std::span<uint32_t> tensor = make_tensor(dtype, number, random);
    arguments.words.push_back(reinterpret_cast<uint64_t>(tensor.data()));
    if (role == "out") arguments.outputs.push_back(tensor);
  }
  arguments.words.insert(arguments.words.end(), {0, 0});  // the stream and the workspace
  return arguments;
}

}  // namespace

int main(int argc, char** argv) {
  void* library = argc > 3 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library == nullptr) {
    std::fprintf(stderr, "%s\n", argc > 3 ? dlerror() : "usage: plain_loop LIBRARY SECONDS FIELD...");
    return 2;
  }
  const auto kernel = reinterpret_cast<void (*)(const void*)>(dlsym(library, "kernel"));
  const auto workspace_bytes = reinterpret_cast<size_t (*)(const void*)>(dlsym(library, "workspace_bytes"));
  const double seconds = std::stod(argv[2]);
  Arguments arguments = make_arguments({argv + 3, argv + argc});
  if (workspace_bytes != nullptr)
    arguments.words.back() = reinterpret_cast<uint64_t>(allocate(workspace_bytes(arguments.words.data())).data());

  const auto call = [&] { kernel(arguments.words.data()); };
  const double kernel_us = median_us(seconds, call);
  const bool is_threaded = has_started_threads();
  const auto read = [&] {
    for (const std::span<uint32_t> output : arguments.outputs) consume(output, is_threaded);
  };
  const double both_us = median_us(seconds, [&] {
    call();
    read();
  });
  std::printf("%f %f %f\n", kernel_us, both_us, median_us(seconds / 2, read));
}
