// The command queue, its command buffers and their encoders. Commands run only once
// the host waits for them, so a host that reads its results too early finds none.
#include <algorithm>
#include <chrono>
#include <deque>
#include <memory>
#include <optional>

#include "device.h"
#include "foundation.h"
#include "memory.h"
#include "threads.h"

namespace {

const unsigned buffer_slots = 31;
const size_t largest_inline_bytes = 4096, most_queued = 64;
const char *const command_domain = "MTLCommandBufferErrorDomain";
enum ErrorCode : long { Internal = 1, Timeout = 2, PageFault = 3 };
enum Status : unsigned long { NotEnqueued = 0, Committed = 2, Completed = 4, Failed = 5 };

struct Binding {
  char *start;
  size_t length, offset;
  // Set for bytes that were copied into the command buffer.
  std::shared_ptr<std::vector<char>> copy;
};

using Bindings = std::map<unsigned, Binding>;

struct Dispatch {
  Pipeline *pipeline;
  Bindings bindings;
  std::map<unsigned, size_t> threadgroup_lengths;
  Size groups, threads;
  // Set in place of all that for a kernel of MPS.
  std::function<void()> native = nullptr;

  // Returns what went wrong, if anything did.
  std::string run() const {
    const Kernel &kernel = pipeline->function->kernel;
    std::vector<standin_argument> arguments;
    std::vector<Region> regions;
    std::deque<std::vector<max_align_t>> threadgroup_memory;
    for (const Parameter &parameter : kernel.parameters) {
      const std::string name = parameter.name + " [[" + parameter.attribute + "(" + std::to_string(parameter.index) + ")]]";
      char *start = nullptr;
      if (!parameter.used) {
        // Kernels read such a parameter and drop the value, which a real compiler never loads.
        alignas(64) static char absent[4096];
        start = absent;
        regions.push_back({name, absent, sizeof absent, Space::Device, false});
      } else if (parameter.attribute == "threadgroup") {
        auto found = threadgroup_lengths.find(parameter.index);
        const size_t length = found == threadgroup_lengths.end() ? 0 : found->second;
        start = reinterpret_cast<char *>(threadgroup_memory.emplace_back(length / sizeof(max_align_t) + 1).data());
        regions.push_back({name, start, length, Space::Threadgroup, length > 0});
      } else if (parameter.attribute == "buffer") {
        auto found = bindings.find(parameter.index);
        if (found == bindings.end()) return "nothing is bound to " + name;
        const Binding &binding = found->second;
        // Metal allows spare bytes. In our own kernels they mean that a Go struct and its MSL twin have drifted apart.
        if (binding.copy && (parameter.size > binding.length || (kernel.strict && parameter.size != 0 && parameter.size != binding.length))) {
          return name + " has " + std::to_string(parameter.size) + " bytes, and was given " + std::to_string(binding.length);
        }
        start = binding.start + binding.offset;
        // A GPU lets a kernel cast const away.
        regions.push_back({name, binding.start, binding.length, Space::Device, (parameter.writable || !kernel.strict) && !binding.copy});
      }
      arguments.push_back({reinterpret_cast<uint64_t>(start), {}});
    }
    for (const ThreadgroupVariable &variable : kernel.variables) {
      regions.push_back({"threadgroup " + variable.name, variable.start, variable.size, Space::Threadgroup, true});
    }
    pipeline->function->apply_constants();
    WatchedMemory memory(regions);
    return run_grid(kernel, arguments, groups, threads);
  }
};

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

struct CommandBuffer;

struct Queue : Object {
  Queue() : Object("MTLCommandQueue") {}
  Object *command_buffer();
  const Methods &methods() const override {
    static const Methods table = {{"commandBuffer", method<&Queue::command_buffer>}};
    return table;
  }

  std::deque<CommandBuffer *> committed;
};

struct CommandBuffer : Object {
  explicit CommandBuffer(Queue *queue) : Object("MTLCommandBuffer"), queue(hold(queue)) {}
  Object *compute_encoder();
  unsigned long get_status() { return status; }
  Object *get_error() { return error ? autorelease(new Error(command_domain, error->first, error->second)) : nullptr; }
  double get_start() { return start; }
  double get_end() { return end; }

  void commit() {
    if (encoding) return misuse("a command buffer was committed before endEncoding");
    if (status != NotEnqueued) return misuse("a command buffer was committed twice");
    status = Committed;
    queue->committed.push_back(static_cast<CommandBuffer *>(retain()));
    knob("command-buffers")++;
  }

  void wait() {
    if (status == NotEnqueued) return misuse("a wait for a command buffer that was never committed");
    while (status == Committed) {
      CommandBuffer *oldest = queue->committed.front();
      queue->committed.pop_front();
      oldest->execute();
      oldest->release();
    }
  }

  void execute() {
    start = now();
    if (take("timed-out-commands")) {
      error = {Timeout, "Caused GPU Timeout Error (00000002:kIOGPUCommandBufferCallbackErrorTimeout)"};
    } else if (take("discarded-commands")) {
      error = {Internal, "Discarded (victim of GPU error/recovery) (00000005:kIOGPUCommandBufferCallbackErrorInnocentVictim)"};
    } else if (take("interrupted-commands")) {
      error = {Internal, "Impacting Interactivity (0000000e:kIOGPUCommandBufferCallbackErrorImpactingInteractivity)"};
    }
    for (const Dispatch &dispatch : std::exchange(dispatches, {})) {
      if (error) break;
      if (dispatch.native) dispatch.native();
      else if (std::string fault = dispatch.run(); !fault.empty()) error = {PageFault, dispatch.pipeline->function->kernel.name + ": " + fault};
    }
    end = now();
    if (knob("paravirtual")) start = end = 0;
    status = error ? Failed : Completed;
  }

  const Methods &methods() const override {
    static const Methods table = {
        {"computeCommandEncoder", method<&CommandBuffer::compute_encoder>},
        {"commit", method<&CommandBuffer::commit>},
        {"waitUntilCompleted", method<&CommandBuffer::wait>},
        {"status", method<&CommandBuffer::get_status>},
        {"error", method<&CommandBuffer::get_error>},
        {"GPUStartTime", method<&CommandBuffer::get_start>},
        {"GPUEndTime", method<&CommandBuffer::get_end>},
    };
    return table;
  }

  Queue *queue;
  std::vector<Dispatch> dispatches;
  Status status = NotEnqueued;
  bool encoding = false;
  std::optional<std::pair<ErrorCode, std::string>> error;
  double start = 0, end = 0;
};

struct Encoder : Object {
  explicit Encoder(CommandBuffer *commands) : Object("MTLComputeCommandEncoder"), commands(hold(commands)) {}

  void set_pipeline(Object *object) {
    if ((pipeline = expect<Pipeline>(object, "the pipeline"))) commands->hold(pipeline);
  }

  void bind(unsigned long index, Binding binding) {
    if (index >= buffer_slots) return misuse("a buffer index is past 30");
    if (binding.offset >= binding.length) return misuse("a binding starts past the end of its buffer");
    bindings[index] = binding;
  }

  void set_buffer(Object *object, unsigned long offset, unsigned long index) {
    if (Buffer *buffer = expect<Buffer>(object, "a bound buffer")) {
      commands->hold(buffer);
      bind(index, {buffer->bytes, buffer->length, offset, nullptr});
    }
  }

  void set_bytes(const char *bytes, unsigned long length, unsigned long index) {
    if (length > largest_inline_bytes) return misuse("setBytes was given more than 4 KB");
    auto copy = std::make_shared<std::vector<char>>(bytes, bytes + length);
    bind(index, {copy->data(), length, 0, copy});
  }

  void set_threadgroup_length(unsigned long length, unsigned long index) {
    if (length % 16 != 0) return misuse("a length of threadgroup memory is not a multiple of 16");
    threadgroup_lengths[index] = length;
  }

  void dispatch(Size groups, Size threads) {
    if (ended || !pipeline) return misuse("a dispatch with no pipeline, or after endEncoding");
    if (groups.count() == 0 || threads.count() == 0) return misuse("an empty dispatch");
    if (threads.count() > pipeline->max_threads()) return misuse("a threadgroup is larger than its pipeline allows");
    size_t bytes = pipeline->static_memory();
    for (auto [index, length] : threadgroup_lengths) bytes += length;
    if (bytes > threadgroup_memory_limit) return misuse("a dispatch has too much threadgroup memory");
    commands->dispatches.push_back({pipeline, bindings, threadgroup_lengths, groups, threads});
    knob("dispatches")++;
  }

  void end() {
    if (ended) return misuse("endEncoding was sent twice");
    ended = true;
    commands->encoding = false;
    bindings.clear();
  }

  void deallocate() override {
    if (!ended) misuse("an encoder was released without endEncoding");
  }

  const Methods &methods() const override {
    static const Methods table = {
        {"setComputePipelineState:", method<&Encoder::set_pipeline>},
        {"setBuffer:offset:atIndex:", method<&Encoder::set_buffer>},
        {"setBytes:length:atIndex:", method<&Encoder::set_bytes>},
        {"setThreadgroupMemoryLength:atIndex:", method<&Encoder::set_threadgroup_length>},
        {"dispatchThreadgroups:threadsPerThreadgroup:", method<&Encoder::dispatch>},
        {"endEncoding", method<&Encoder::end>},
    };
    return table;
  }

  CommandBuffer *commands;
  Pipeline *pipeline = nullptr;
  Bindings bindings;
  std::map<unsigned, size_t> threadgroup_lengths;
  bool ended = false;
};

Object *Queue::command_buffer() {
  if (committed.size() >= most_queued) misuse("the queue is full, so asking for a command buffer would block");
  return autorelease(new CommandBuffer(this));
}

Object *CommandBuffer::compute_encoder() {
  if (encoding || status != NotEnqueued) misuse("a new encoder while another is open, or after commit");
  encoding = true;
  knob("encoders")++;
  return autorelease(new Encoder(this));
}

}  // namespace

Object *new_command_queue() { return new Queue; }

void encode_native(Object *command_buffer, std::vector<Object *> used, std::function<void()> work) {
  CommandBuffer *commands = expect<CommandBuffer>(command_buffer, "the command buffer");
  if (!commands) return;
  if (commands->encoding || commands->status != NotEnqueued) return misuse("MPS was asked to encode while an encoder is open, or after commit");
  for (Object *object : used) commands->hold(object);
  commands->dispatches.push_back({nullptr, {}, {}, {}, {}, std::move(work)});
  knob("encoders")++;
  knob("dispatches")++;
}
