// Asks the real TensorFlow where it would place a graph on made-up devices.
//
// TensorFlow's own entry points do the work (GraphExecutionState for a Session,
// OptimizeFunctionGraph for a tf.function). Three probe passes are added to its
// pass registry: one before the first pre-placement pass, one after the last,
// and one right after the placer, which copies the result and stops the run.
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <ctime>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include "tensorflow/core/common_runtime/device_set.h"
#include "tensorflow/core/common_runtime/function_utils.h"
#include "tensorflow/core/common_runtime/graph_execution_state.h"
#include "tensorflow/core/common_runtime/input_colocation_exemption_registry.h"
#include "tensorflow/core/common_runtime/lower_function_call_inline_policy.h"
#include "tensorflow/core/common_runtime/optimization_registry.h"
#include "tensorflow/core/common_runtime/optimize_function_graph_utils.h"
#include "tensorflow/core/framework/device_factory.h"
#include "tensorflow/core/framework/kernel_def.pb.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/protobuf/saved_model.pb.h"
#include "tensorflow/core/public/session_options.h"

namespace tf = tensorflow;
using Names = tf::DeviceNameUtils;
using Args = std::vector<std::string>;
using std::string;

namespace {

// Processor time: the work is single-threaded, and this ignores other load on the machine.
double Now() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

long PeakBytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024L;
}

// TensorFlow builds its op and kernel tables on first use.
void WarmUp() {
  tf::OpRegistry::Global()->LookUp("NoOp");
  tf::GetRegisteredKernelsForOp("NoOp");
}

[[noreturn]] void Usage(const string& why) {
  std::cerr << "oracle: " << why << "\n";
  _exit(2);
}

string Quote(absl::string_view text) {
  string out = "\"";
  for (unsigned char c : text) {
    if (c == '"' || c == '\\') {
      out += '\\';
      out += c;
    } else if (c < 0x20) {
      char escaped[8];
      snprintf(escaped, sizeof escaped, "\\u%04x", c);
      out += escaped;
    } else {
      out += c;
    }
  }
  return out + "\"";
}

string Array(const Args& items) {
  string out = "[";
  for (size_t i = 0; i < items.size(); ++i) out += (i ? "," : "") + items[i];
  return out + "]";
}

bool Has(const string& text, const char* part) { return text.find(part) != string::npos; }

// A device with a name and a type and nothing behind them.
class PaperDevice : public tf::Device {
 public:
  PaperDevice(const tf::DeviceAttributes& attributes, bool local)
      : tf::Device(tf::Env::Default(), attributes), local_(local) {}
  absl::Status Sync() override { return absl::OkStatus(); }
  tf::Allocator* GetAllocator(tf::AllocatorAttributes) override { return tf::cpu_allocator(); }
  bool IsLocal() const override { return local_; }

 private:
  bool local_;
};

// The kernels of tf.py_function live in the wheel's Python extension, which is not loaded
// here. These stand-ins give the placer the same registrations; registry/export_registry.py checks that.
struct NeverRun : tf::OpKernel {
  using tf::OpKernel::OpKernel;
  void Compute(tf::OpKernelContext*) override {}
};

void RegisterPythonKernels() {
  auto add = [](tf::KernelDefBuilder& builder) {
    new tf::kernel_factory::OpKernelRegistrar(builder.Build(), "NeverRun",
                                              +[](tf::OpKernelConstruction* c) -> tf::OpKernel* { return new NeverRun(c); });
  };
  for (const char* op : {"PyFunc", "PyFuncStateless", "EagerPyFunc"}) add(tf::KernelDefBuilder(op).Device("CPU"));
  std::vector<tf::DataType> types;
  for (int t : {1, 2, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 22, 23}) types.push_back(tf::DataType(t));
  add(tf::KernelDefBuilder("EagerPyFunc").Device("DEFAULT").TypeConstraint("Tin", types).TypeConstraint("Tout", types));
}

// What the probes have seen.
struct {
  double lowering_began = 0, placing_began = 0, placing_ended = 0;
  bool detail = false, quiet = false;
  size_t node_count = 0;
  Args nodes, calls, lowered;
} seen;

string CallJson(const tf::Node& node) {
  string function = node.type_string();
  if (const tf::AttrValue* f = node.attrs().Find("f"); f && node.IsPartitionedCall())
    function = f->func().name();
  auto policy = tf::GetFunctionCallInlinePolicy(&node);
  const char* word = policy == tf::FunctionCallInlinePolicy::kMultiDevicePlacer    ? "multi_device"
                     : policy == tf::FunctionCallInlinePolicy::kSingleDevicePlacer ? "single_device"
                                                                                   : "default";
  return "{\"name\":" + Quote(node.name()) + ",\"function\":" + Quote(function) +
         ",\"policy\":\"" + word + "\",\"inlined\":";
}

string TypeText(const tf::FullTypeDef& type) {
  Args parts;
  for (const tf::FullTypeDef& arg : type.args()) parts.push_back(TypeText(arg));
  return tf::FullTypeId_Name(type.type_id()).substr(4) + (parts.empty() ? "" : Array(parts));
}

// One node as the placer receives it, for --detail.
string LoweredJson(const tf::Node& node) {
  Args inputs, groups;
  for (const tf::Edge* e : node.in_edges())
    inputs.push_back(Quote(e->IsControlEdge() ? "^" + e->src()->name()
                                              : e->src()->name() + ":" + std::to_string(e->src_output())));
  if (const tf::AttrValue* c = node.attrs().Find("_class"))
    for (const string& s : c->list().s()) groups.push_back(Quote(s));
  return "{\"name\":" + Quote(node.name()) + ",\"op\":" + Quote(node.type_string()) +
         ",\"full_type\":" + Quote(TypeText(node.def().experimental_type())) +
         ",\"requested\":" + Quote(node.requested_device()) +
         ",\"assigned\":" + Quote(node.assigned_device_name()) + ",\"class\":" + Array(groups) +
         ",\"in_edges\":" + Array(inputs) + "}";
}

class Probe : public tf::GraphOptimizationPass {
 public:
  enum Moment { kBeforeLowering, kBeforePlacer, kAfterPlacer };
  explicit Probe(Moment moment) : moment_(moment) { set_name("OracleProbe"); }

  absl::Status Run(const tf::GraphOptimizationPassOptions& options) override {
    const tf::Graph& graph = **options.graph;
    if (moment_ == kBeforeLowering) {
      seen.lowering_began = Now();
    } else if (moment_ == kBeforePlacer) {
      if (seen.detail)
        for (const tf::Node* n : graph.op_nodes()) seen.lowered.push_back(LoweredJson(*n));
      seen.placing_began = Now();
    } else {
      seen.placing_ended = Now();
      seen.node_count = graph.num_op_nodes();
      if (!seen.quiet)
        for (const tf::Node* n : graph.op_nodes()) {
          seen.nodes.push_back("{\"name\":" + Quote(n->name()) + ",\"op\":" + Quote(n->type_string()) +
                               ",\"device\":" + Quote(n->assigned_device_name()) + "}");
          if (n->IsPartitionedCall() || options.flib_def->Find(n->type_string()))
            seen.calls.push_back(CallJson(*n) + "false}");
        }
      return absl::CancelledError("placed");
    }
    return absl::OkStatus();
  }

 private:
  Moment moment_;
};

string Between(const string& text, const string& open, const string& close) {
  size_t from = text.find(open);
  if (from == string::npos) return "";
  from += open.size();
  size_t to = text.find(close, from);
  return to == string::npos ? "" : text.substr(from, to - from);
}

// TensorFlow reports errors as prose. The first phrase found gives the kind.
string ErrorJson(const absl::Status& status) {
  static const std::pair<const char*, const char*> kKinds[] = {
      {"Constraining by assigned device", "other"},
      {"Op type not registered", "unknown_op"},
      {"Recursive function calls", "recursive_function"},
      {"Can't find a function", "unknown_function"},
      {"Failed to find function", "unknown_function"},
      {"No OpKernel was registered", "no_kernel"},
      {"Node had no OpKernel registered", "no_kernel"},
      {"Malformed device specification", "malformed_device"},
      {"Failed to parse explicit device", "malformed_device"},
      {"a reference or resource edge", "resource_device_conflict"},
      {"connected by a reference or resource", "resource_type_conflict"},
      {"no device type supports both", "colocation_type_conflict"},
      {"Cannot merge devices", "colocation_device_conflict"},
      {"was explicitly assigned to", "no_such_device"},
      {"because no supported kernel", "no_kernel_on_device"},
      {"does not have registered OpKernel support", "no_kernel_on_device"},
      {"was colocated with a group", "group_unsatisfiable"},
      {"Could not satisfy explicit device", "no_kernel_on_device"},
      {"Unable to find any devices for spec", "output_device"},
      {"must match exactly one device", "output_device"},
  };
  string message(status.message()), kind = seen.placing_began ? "other" : "invalid_graph";
  for (const auto& [phrase, word] : kKinds)
    if (Has(message, phrase)) {
      kind = word;
      break;
    }
  string node;
  if (seen.placing_began) {
    node = Between(message, "Cannot assign a device for operation ", ": ");
    const char* side = kind == "resource_type_conflict" ? "}} and {{colocation_node " : "{{colocation_node ";
    if (node.empty()) node = Between(message, side, "}}");
    if (node.empty() && kind != "recursive_function") node = Between(message, "{{node ", "}}");
    if (node.empty()) node = Between(message, "the dst node is name='", "'");
  }
  return "{\"node\":" + (node.empty() ? "null" : Quote(node)) + ",\"kind\":" + Quote(kind) +
         ",\"message\":" + Quote(message) + "}";
}

// The oracle goes by the file's name, not its content.
tf::MetaGraphDef ReadModel(string path) {
  tf::Env* env = tf::Env::Default();
  if (env->IsDirectory(path).ok())
    path += env->FileExists(path + "/saved_model.pb").ok() ? "/saved_model.pb" : "/saved_model.pbtxt";
  auto read = [&](auto* proto) {
    absl::Status s = absl::EndsWith(path, "txt") ? tf::ReadTextProto(env, path, proto)
                                                 : tf::ReadBinaryProto(env, path, proto);
    if (!s.ok()) Usage(s.ToString());
  };
  tf::MetaGraphDef meta;
  if (Has(path, "saved_model.pb")) {
    tf::SavedModel model;
    read(&model);
    if (model.meta_graphs_size() == 0) Usage("no MetaGraph in " + path);
    meta.Swap(model.mutable_meta_graphs(0));
  } else if (absl::EndsWith(path, ".meta") || absl::EndsWith(path, ".meta.pbtxt")) {
    read(&meta);
  } else {
    read(meta.mutable_graph_def());
  }
  return meta;
}

// The nodes behind one output of a signature. A sparse or composite output has several tensors.
void AddProducers(const tf::TensorInfo& info, std::set<string>* nodes) {
  const auto& sparse = info.coo_sparse();
  for (const string& tensor :
       {info.name(), sparse.values_tensor_name(), sparse.indices_tensor_name(), sparse.dense_shape_tensor_name()})
    if (!tensor.empty()) nodes->insert(tensor.substr(0, tensor.find(':')));
  for (const tf::TensorInfo& part : info.composite_tensor().components()) AddProducers(part, nodes);
}

// The function of the one partitioned call that makes all the signature's outputs, or "" for the main graph.
string SignatureFunction(const tf::MetaGraphDef& meta, const string& key) {
  std::set<string> producers;
  bool found = false;
  for (const auto& [name, signature] : meta.signature_def()) {
    if (name != key) continue;
    found = true;
    for (const auto& output : signature.outputs()) AddProducers(output.second, &producers);
  }
  if (!found) Usage("no signature named " + key);
  if (producers.size() != 1) return "";
  for (const tf::NodeDef& node : meta.graph_def().node())
    if (node.name() == *producers.begin() && (node.op() == "PartitionedCall" || node.op() == "StatefulPartitionedCall"))
      if (const tf::AttrValue* f = tf::AttrSlice(node).Find("f")) return f->func().name();
  return "";
}

// The task of the first line is the local one; its CPU:0 is the client device.
void ReadDevices(const string& path, tf::DeviceSet* set) {
  std::ifstream file(path);
  if (!file) Usage("cannot read " + path);
  Names::ParsedName first;
  for (string line; std::getline(file, line);) {
    if (line.empty()) continue;
    Names::ParsedName name;
    if (!Names::ParseFullName(line, &name) ||
        !(name.has_job && name.has_replica && name.has_task && name.has_type && name.has_id))
      Usage("not a full device name: " + line);
    if (set->devices().empty()) first = name;
    bool local = Names::IsSameAddressSpace(first, name);
    tf::DeviceAttributes attributes;
    attributes.set_name(Names::ParsedNameToString(name));
    attributes.set_device_type(name.type);
    auto* device = new PaperDevice(attributes, local);
    set->AddDevice(device);
    if (local && name.type == "CPU" && name.id == 0) set->set_client_device(device);
  }
  if (!set->client_device()) Usage("the first task in " + path + " has no CPU:0");
}

// The best device among those that match `spec`, a local one if there is any.
tf::Device* PickDevice(const tf::DeviceSet& set, const string& spec) {
  Names::ParsedName want;
  if (!Names::ParseFullName(spec, &want)) Usage("bad device name " + spec);
  for (bool only_local : {true, false})
    for (const auto& [device, priority] : set.prioritized_devices())
      if ((device->IsLocal() || !only_local) && Names::IsSpecification(want, device->parsed_name()))
        return device;
  Usage("no device matches " + spec);
}

// A file does not say where a caller keeps the arguments. Assume the usual:
// numbers and variables on the default device, all else on the CPU beside it.
bool LivesOnHost(const tf::OpDef::ArgDef& arg) {
  tf::DataType type = arg.type();
  if (type == tf::DT_RESOURCE) {
    if (arg.handle_data_size() != 1) return true;
    type = arg.handle_data(0).dtype();
  }
  return type == tf::DT_INT32 || type == tf::DT_STRING || type == tf::DT_VARIANT || type == tf::DT_RESOURCE;
}

int Place(const Args& args) {
  string model, devices, function, signature, default_spec;
  int choices = 0;
  std::map<int, string> arg_devices;
  bool soft = true, inline_calls = false;
  for (size_t i = 1; i < args.size(); ++i) {
    const string& flag = args[i];
    auto value = [&] { return ++i < args.size() ? args[i] : (Usage(flag + " needs a value"), ""); };
    if (flag == "--devices") devices = value();
    else if (flag == "--main-graph") ++choices;
    else if (flag == "--function") ++choices, function = value();
    else if (flag == "--signature") ++choices, signature = value();
    else if (flag == "--default-device") default_spec = value();
    else if (flag == "--no-soft-placement") soft = false;
    else if (flag == "--inline-calls") inline_calls = true;
    else if (flag == "--detail") seen.detail = true;
    else if (flag == "--quiet") seen.quiet = true;
    else if (flag == "--arg-device") {
      string pair = value();
      arg_devices[atoi(pair.c_str())] = pair.substr(pair.find('=') + 1);
    } else if (flag == "--json") continue;
    else if (absl::StartsWith(flag, "--")) Usage("unknown flag " + flag);
    else model = flag;
  }
  if (choices > 1) Usage("give only one of --main-graph, --function and --signature");
  tf::DeviceSet set;
  ReadDevices(devices, &set);
  auto* passes = tf::OptimizationPassRegistry::Global();
  passes->Register(passes->PRE_PLACEMENT, INT_MIN, std::make_unique<Probe>(Probe::kBeforeLowering));
  passes->Register(passes->PRE_PLACEMENT, INT_MAX, std::make_unique<Probe>(Probe::kBeforePlacer));
  passes->Register(passes->POST_PLACEMENT, INT_MIN, std::make_unique<Probe>(Probe::kAfterPlacer));

  WarmUp();
  long idle_bytes = PeakBytes();
  double began = Now();
  tf::MetaGraphDef meta = ReadModel(model);
  double parsed = Now();
  if (choices == 0)
    for (const auto& entry : meta.signature_def())
      if (entry.first == "serving_default") signature = entry.first;
  if (!signature.empty()) function = SignatureFunction(meta, signature);
  tf::GraphDef& graph = *meta.mutable_graph_def();

  tf::SessionOptions session;
  session.config.set_allow_soft_placement(soft);
  if (inline_calls || !function.empty())  // the eager runtime always sets this
    session.config.mutable_graph_options()->mutable_optimizer_options()->set_do_function_inlining(true);
  absl::Status status;
  if (function.empty()) {
    tf::GraphExecutionStateOptions options;
    options.device_set = &set;
    options.session_options = &session;
    std::unique_ptr<tf::GraphExecutionState> state;
    status = tf::GraphExecutionState::MakeForBaseGraph(std::move(graph), options, &state);
  } else {
    auto* library = new tf::FunctionLibraryDefinition(tf::OpRegistry::Global(), graph.library());
    const tf::FunctionDef* def = library->Find(function);
    if (!def) Usage("no function named " + function);
    tf::Device* target = PickDevice(set, default_spec);
    string host;
    Names::DeviceNameToCpuDeviceName(target->name(), &host).IgnoreError();
    tf::FunctionLibraryRuntime::InstantiateOptions options;
    options.is_multi_device_function = true;
    options.target = target->name();
    options.config_proto = session.config;
    options.allow_soft_placement = soft;
    for (const auto& arg : def->signature().input_arg()) {
      auto given = arg_devices.find(options.input_devices.size());
      options.input_devices.push_back(given != arg_devices.end() ? PickDevice(set, given->second)->name()
                                      : LivesOnHost(arg)         ? host
                                                                 : target->name());
    }
    status = tf::OptimizeFunctionGraph(function, tf::AttrSlice(), options, set, library, {},
                                       set.client_device(), target, tf::Env::Default(),
                                       tf::OptimizedFunctionGraph::JIT)
                 .status();
  }
  bool ok = seen.placing_ended != 0;
  double ended = Now();
  double lowering = seen.lowering_began ? seen.lowering_began : ended;
  double placing = seen.placing_began ? seen.placing_began : ended;
  std::cout << "{\"ok\":" << (ok ? "true" : "false") << ",\"nodes\":" << Array(seen.nodes)
            << ",\"calls\":" << (ok ? Array(seen.calls) : "[]")
            << ",\"errors\":[" << (ok ? "" : ErrorJson(status)) << "]"
            << (seen.detail ? ",\"lowered\":" + Array(seen.lowered) : "")
            << ",\"node_count\":" << seen.node_count << ",\"seconds\":{\"parse\":" << parsed - began
            << ",\"import\":" << lowering - parsed << ",\"lowering\":" << placing - lowering
            << ",\"placing\":" << (ok ? seen.placing_ended : ended) - placing
            << "},\"idle_rss_bytes\":" << idle_bytes << ",\"peak_rss_bytes\":" << PeakBytes() << "}" << std::endl;
  return ok ? 0 : 1;
}

int Name(const string& spec) {
  Names::ParsedName n;
  bool valid = Names::ParseFullName(spec, &n);
  auto text = [&](bool set, const string& s) { return valid && set ? Quote(s) : "null"; };
  auto number = [&](bool set, int i) { return valid && set ? std::to_string(i) : "null"; };
  std::cout << "{\"valid\":" << (valid ? "true" : "false") << ",\"job\":" << text(n.has_job, n.job)
            << ",\"replica\":" << number(n.has_replica, n.replica) << ",\"task\":" << number(n.has_task, n.task)
            << ",\"type\":" << text(n.has_type, n.type) << ",\"id\":" << number(n.has_id, n.id)
            << ",\"canonical\":" << text(true, Names::ParsedNameToString(n)) << "}" << std::endl;
  return valid ? 0 : 1;
}

// Writes ops.pb and kernels.pb into `folder` and prints the smaller tables.
int Registry(const string& folder) {
  tf::OpList ops;
  tf::OpRegistry::Global()->Export(/*include_internal=*/true, &ops);
  TF_CHECK_OK(tf::WriteBinaryProto(tf::Env::Default(), folder + "/ops.pb", ops));
  TF_CHECK_OK(tf::WriteBinaryProto(tf::Env::Default(), folder + "/kernels.pb", tf::GetAllRegisteredKernels()));
  Args exempt, passes, priorities, forward, reverse;
  for (const tf::OpDef& op : ops.op()) {
    const tf::OpRegistrationData* data = tf::OpRegistry::Global()->LookUp(op.name());
    if (data->fwd_type_fn) forward.push_back(Quote(op.name()));
    if (data->rev_type_fn) reverse.push_back(Quote(op.name()));
  }
  for (const string& op : tf::InputColocationExemptionRegistry::Global()->Get()) exempt.push_back(Quote(op));
  auto* registry = tf::OptimizationPassRegistry::Global();
  for (const auto& [phase, list] : registry->groups().at(registry->PRE_PLACEMENT))
    for (const auto& pass : list) passes.push_back(Array({std::to_string(phase), Quote(pass->name())}));
  for (const char* type : {"CPU", "GPU", "TPU", "TPU_SYSTEM", "XLA_CPU", "XLA_GPU"})
    priorities.push_back(Array({Quote(type), std::to_string(tf::DeviceFactory::DevicePriority(type))}));
  std::cout << "{\"input_colocation_exempt_ops\":" << Array(exempt) << ",\"pre_placement_passes\":" << Array(passes)
            << ",\"forward_type_ops\":" << Array(forward) << ",\"reverse_type_ops\":" << Array(reverse)
            << ",\"device_type_priorities\":" << Array(priorities) << "}" << std::endl;
  return 0;
}

int Answer(const Args& args) {
  if (args.size() >= 2 && args[0] == "place") return Place(args);
  if (args.size() >= 2 && args[0] == "name") return Name(args[1]);
  if (args.size() == 2 && args[0] == "registry") return Registry(args[1]);
  Usage("usage: oracle place MODEL --devices FILE [...] | name SPEC | registry FOLDER | batch");
}

// One command per input line, words split by 0x1f; one line of JSON for each.
// Loading TensorFlow is slow, so it is done once and each command gets a fork.
int Batch() {
  WarmUp();
  Args lines;
  for (string line; std::getline(std::cin, line);) lines.push_back(line);
  for (const string& line : lines) {
    Args args;
    std::istringstream words(line + '\x1f');
    for (string word; std::getline(words, word, '\x1f');) args.push_back(word);
    pid_t child = fork();
    if (child == 0) {
      alarm(120);
      _exit(Answer(args));
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (!WIFEXITED(status) || WEXITSTATUS(status) > 1) std::cout << "{\"crashed\":" << status << "}" << std::endl;
  }
  return 0;
}

}  // namespace

// Stands in front of the library's function of the same name, to record each
// call that the lowering pass inlines, and then hands over to it.
namespace tensorflow {
absl::Status RewriteFunctionCallNode(Node* node, Graph* graph, const FunctionLibraryDefinition& library, bool fetchable) {
  static auto* real = [] {
    Dl_info self;
    dladdr(reinterpret_cast<void*>(&RewriteFunctionCallNode), &self);
    return reinterpret_cast<decltype(&RewriteFunctionCallNode)>(dlsym(RTLD_NEXT, self.dli_sname));
  }();
  string call = seen.quiet ? "" : CallJson(*node);
  int id = node->id();
  absl::Status status = real(node, graph, library, fetchable);
  if (!seen.quiet && status.ok() && !graph->FindNodeId(id)) seen.calls.push_back(call + "true}");
  return status;
}
}  // namespace tensorflow

int main(int argc, char** argv) {
  RegisterPythonKernels();
  Args args(argv + 1, argv + argc);
  _exit(args == Args{"batch"} ? Batch() : Answer(args));
}
