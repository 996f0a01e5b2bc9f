// A Triton kernel's library: it makes the launches that were recorded for each call's sizes. No Python runs here.
//
// A recording is a series of records in words of 8 bytes, and two recordings joined are one. `list(x)` is a count and
// that many x; `bytes` is a length and that many bytes, padded to a whole word; `field` numbers a word of op::Args.
//
//   record   := 1 identity threads shared_bytes cluster is_cooperative may_overlap name:bytes cubin:bytes
//             | 2 list(field mask value) workspace_bytes list(launch)          a call, and the sizes that it is for
//   launch   := identity grid_x grid_y grid_z list(argument)
//   argument := 1 value | 2 field offset | 3 field offset type swizzle pads_with_nan list(size stride_bytes block)

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "op.h"

#ifndef __CUDA_ARCH__
asm(R"(
  .pushsection .rodata
  .balign 8
opsmith_recording:
  .incbin "triton.recording"
opsmith_recording_end:
  .popsection
)");
#endif
extern "C" __attribute__((visibility("hidden"))) const uint64_t opsmith_recording[], opsmith_recording_end[];

namespace {

[[noreturn]] void fail(const char* action, const char* cause) {
  fprintf(stderr, "a Triton kernel cannot %s: %s\n", action, cause);
  abort();
}

void require(cudaError_t status, const char* action) {
  if (status != cudaSuccess) fail(action, cudaGetErrorString(status));
}

/// The kernel's own code could have written the recording, so nothing in it is trusted.
class Reader {
 public:
  Reader(const uint64_t* begin, const uint64_t* end) : next_(begin), end_(end) {}

  bool is_done() const { return next_ == end_; }

  static void expect(bool holds) {
    if (!holds) fail("be replayed", "its recording is damaged");
  }

  uint64_t word(uint64_t most = UINT64_MAX) {
    expect(!is_done() && *next_ <= most);
    return *next_++;
  }

  uint64_t count() { return word(end_ - next_); }
  uint64_t field() { return word(sizeof(op::Args) / sizeof(uint64_t) - 1); }

  std::string bytes() {
    const uint64_t length = word((end_ - next_ - 1) * sizeof(uint64_t));
    std::string text(reinterpret_cast<const char*>(next_), length);
    next_ += (length + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    return text;
  }

 private:
  const uint64_t* next_;
  const uint64_t* end_;
};

/// op::Args, all of whose fields take one word.
class Fields {
 public:
  explicit Fields(const op::Args& args) { __builtin_memcpy(words_, &args, sizeof args); }
  uint64_t operator[](uint64_t field) const { return words_[field]; }

 private:
  uint64_t words_[sizeof(op::Args) / sizeof(uint64_t)];
};

class Function {
 public:
  explicit Function(Reader& reader)
      : threads_(reader.word(UINT32_MAX)),
        shared_bytes_(reader.word(INT32_MAX)),
        cluster_(reader.word(UINT32_MAX)),
        is_cooperative_(reader.word()),
        may_overlap_(reader.word()),
        name_(reader.bytes()),
        cubin_(reader.bytes()) {}

  void prepare(int device) {
    if (handle_ == nullptr) {
      cudaLibrary_t library = nullptr;
      require(cudaLibraryLoadData(&library, cubin_.data(), nullptr, nullptr, 0, nullptr, nullptr, 0), "be loaded");
      require(cudaLibraryGetKernel(&handle_, library, name_.c_str()), "be found in its cubin");
    }
    if (device == prepared_device_) return;
    // This also loads it onto the card, which a first launch would otherwise wait for.
    cudaFuncAttributes attributes{};
    require(cudaFuncGetAttributes(&attributes, handle_), "be loaded");
    require(cudaFuncSetAttribute(handle_, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes_),
            "have its shared memory");
    constexpr unsigned largest_portable_cluster = 8;
    if (cluster_ > largest_portable_cluster)
      require(cudaFuncSetAttribute(handle_, cudaFuncAttributeNonPortableClusterSizeAllowed, 1), "have its cluster");
    prepared_device_ = device;
  }

  /// With the attributes that Triton's own launcher gives.
  void launch(dim3 grid, void** arguments, cudaStream_t stream) const {
    cudaLaunchAttribute attributes[4] = {};
    unsigned count = 0;
    const auto add = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
      attributes[count].id = id;
      return attributes[count++].val;
    };
    if (may_overlap_)
      add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
    if (is_cooperative_) add(cudaLaunchAttributeCooperative).cooperative = 1;
    if (cluster_ > 1) {
      add(cudaLaunchAttributeClusterDimension).clusterDim = {cluster_, 1, 1};
      add(cudaLaunchAttributeClusterSchedulingPolicyPreference).clusterSchedulingPolicyPreference =
          cudaClusterSchedulingPolicySpread;
    }
    grid.x *= cluster_;
    const cudaLaunchConfig_t config{grid,   dim3(threads_), static_cast<size_t>(shared_bytes_),
                                    stream, attributes,     count};
    require(cudaLaunchKernelExC(&config, handle_, arguments), "be launched");
  }

 private:
  unsigned threads_;
  int shared_bytes_;
  unsigned cluster_;
  bool is_cooperative_;
  bool may_overlap_;
  std::string name_;
  std::string cubin_;
  cudaKernel_t handle_ = nullptr;
  int prepared_device_ = -1;
};

class Argument {
 public:
  explicit Argument(Reader& reader) : kind_(static_cast<Kind>(reader.word())) {
    Reader::expect(kind_ == Kind::value || kind_ == Kind::address || kind_ == Kind::tensor_map);
    if (kind_ != Kind::value) field_ = reader.field();
    number_ = reader.word();
    if (kind_ != Kind::tensor_map) return;
    type_ = static_cast<CUtensorMapDataType>(reader.word());
    swizzle_ = static_cast<CUtensorMapSwizzle>(reader.word());
    fill_ = reader.word() ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
    rank_ = reader.word(highest_rank);
    for (unsigned axis = 0; axis < rank_; ++axis) {
      sizes_[axis] = reader.word();
      strides_[axis] = reader.word();
      block_[axis] = reader.word();
    }
  }

  /// Where a launch finds it, until the next call. A value narrower than a word is in the low bytes.
  void* resolve(const Fields& fields) {
    if (kind_ == Kind::value) return &number_;
    const uint64_t address = fields[field_] + number_;
    if (kind_ == Kind::tensor_map && address != address_) encode(address);
    address_ = address;
    return kind_ == Kind::tensor_map ? static_cast<void*>(&map_) : &address_;
  }

 private:
  enum class Kind : uint64_t { value = 1, address, tensor_map };
  static constexpr unsigned highest_rank = 5;

  void encode(uint64_t address) {
    static const auto encode_tiled = [] {
      constexpr unsigned since_version = 12000;
      void* found = nullptr;
      require(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, since_version, cudaEnableDefault),
              "make a tensor map");
      return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(found);
    }();
    const cuuint32_t steps[highest_rank] = {1, 1, 1, 1, 1};
    // The first axis is contiguous, and has no stride.
    if (encode_tiled(&map_, type_, rank_, reinterpret_cast<void*>(address), sizes_, strides_ + 1, block_, steps,
                     CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                     fill_) != CUDA_SUCCESS)
      fail("make a tensor map", "the driver refuses the descriptor's shape, strides or block");
    mend_small_map();
  }

  /// Drivers up to CUDA 13.1 set a bit that is wrong for a small tensor. Triton's launcher and CUTLASS clear it too.
  void mend_small_map() {
    constexpr int last_faulty_driver = 13010;
    constexpr uint64_t small_bytes = 128 << 10;
    constexpr uint64_t wrong_bit = uint64_t{1} << 21;
    int driver = 0;
    require(cudaDriverGetVersion(&driver), "make a tensor map");
    uint64_t last_byte = 0;
    for (unsigned axis = 0; axis < rank_; ++axis) last_byte += (sizes_[axis] - 1) * strides_[axis];
    if (driver <= last_faulty_driver && last_byte + 1 < small_bytes) map_.opaque[1] &= ~wrong_bit;
  }

  CUtensorMap map_{};
  Kind kind_;
  uint64_t field_ = 0;
  uint64_t number_ = 0;  ///< the value, or an offset from the field
  uint64_t address_ = 0;
  CUtensorMapDataType type_{};
  CUtensorMapSwizzle swizzle_{};
  CUtensorMapFloatOOBfill fill_{};
  unsigned rank_ = 0;
  cuuint64_t sizes_[highest_rank] = {};
  cuuint64_t strides_[highest_rank] = {};
  cuuint32_t block_[highest_rank] = {};
};

struct Launch {
  Function* function;
  dim3 grid;
  std::vector<Argument> arguments;
  std::vector<void*> places;  ///< of the arguments
};

struct Call {
  struct Size {
    uint64_t field;
    uint64_t mask;
    uint64_t value;
  };
  std::vector<Size> sizes;
  uint64_t workspace_bytes = 0;
  std::vector<Launch> launches;

  bool is_for(const Fields& fields) const {
    for (const Size& size : sizes) {
      if ((fields[size.field] & size.mask) != size.value) return false;
    }
    return true;
  }
};

class Replay {
 public:
  Replay() { add({opsmith_recording, opsmith_recording_end}); }

  void add(Reader reader) {
    enum Record : uint64_t { function = 1, call };
    const std::scoped_lock lock(mutex_);
    while (!reader.is_done()) {
      if (reader.word(call) == call) {
        calls_.push_back(read_call(reader));
        continue;
      }
      const uint64_t identity = reader.word();
      functions_.emplace(identity, Function(reader));
    }
  }

  bool has(const op::Args& args) {
    const std::scoped_lock lock(mutex_);
    return find(Fields(args)) != nullptr;
  }

  size_t prepare(const op::Args& args) {
    const std::scoped_lock lock(mutex_);
    return prepared(Fields(args)).workspace_bytes;
  }

  void run(const op::Args& args) {
    const Fields fields(args);
    const std::scoped_lock lock(mutex_);
    for (Launch& launch : prepared(fields).launches) {
      for (size_t i = 0; i < launch.arguments.size(); ++i) launch.places[i] = launch.arguments[i].resolve(fields);
      launch.function->launch(launch.grid, launch.places.data(), static_cast<cudaStream_t>(args.stream));
    }
  }

 private:
  Call read_call(Reader& reader) {
    Call call;
    for (uint64_t left = reader.count(); left > 0; --left)
      call.sizes.push_back({reader.field(), reader.word(), reader.word()});
    call.workspace_bytes = reader.word();
    for (uint64_t left = reader.count(); left > 0; --left) {
      const auto function = functions_.find(reader.word());
      Reader::expect(function != functions_.end());
      Launch& launch = call.launches.emplace_back(Launch{&function->second});
      for (unsigned* size : {&launch.grid.x, &launch.grid.y, &launch.grid.z}) *size = reader.word(UINT32_MAX);
      launch.places.resize(reader.count());
      while (launch.arguments.size() < launch.places.size()) launch.arguments.emplace_back(reader);
    }
    return call;
  }

  /// The search starts where the last one ended, as the sizes seldom change.
  Call* find(const Fields& fields) {
    for (size_t tried = 0; tried < calls_.size(); ++tried, latest_ = (latest_ + 1) % calls_.size()) {
      if (calls_[latest_].is_for(fields)) return &calls_[latest_];
    }
    return nullptr;
  }

  Call& prepared(const Fields& fields) {
    Call* call = find(fields);
    if (call == nullptr) fail("run at these sizes", "they have not been recorded; the export's README says how to");
    int device = 0;
    require(cudaGetDevice(&device), "find its card");
    for (const Launch& launch : call->launches) launch.function->prepare(device);
    return *call;
  }

  std::mutex mutex_;
  std::map<uint64_t, Function> functions_;
  std::vector<Call> calls_;
  size_t latest_ = 0;
};

Replay& replay() {
  static Replay& only = *new Replay;  // never destroyed, as other threads may launch while the process exits
  return only;
}

}  // namespace

/// A verdict asks this before each trial, so the trial's kernels are loaded off the clock.
extern "C" size_t workspace_bytes(const op::Args& a) { return replay().prepare(a); }

extern "C" void kernel(const op::Args& a) { replay().run(a); }

// With these, an export adds the sizes that its user comes with.
extern "C" bool opsmith_has_recording(const op::Args& a) { return replay().has(a); }

extern "C" void opsmith_add_recording(const uint64_t* words, size_t bytes) {
  replay().add({words, words + bytes / sizeof *words});
}
