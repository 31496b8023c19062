// Native models that make it hard to tell which layer is running.

#include "torch/support.hpp"

namespace test {

template <class Holder>
static Holder member(nn::Module& parent, const char* name, const Holder& module) {
  return parent.register_module(name, module);
}

// The worked example of attributor.hpp, whose block has a frame or is inlined.
struct ExampleLayers : nn::Module {
  nn::Linear fc = member(*this, "fc", nn::Linear(4, 4));
  nn::ReLU relu = member(*this, "relu", nn::ReLU());
};

struct FramedExampleBlock : ExampleLayers {
  [[gnu::noinline]] Tensor forward(const Tensor& x) { return x + relu(fc(x)); }
};

struct InlinedExampleBlock : ExampleLayers {
  [[gnu::always_inline]] Tensor forward(const Tensor& x) { return x + relu(fc(x)); }
};

template <class Block>
struct ExampleNet : nn::Module {
  std::shared_ptr<Block> block = register_module("block", std::make_shared<Block>());
  nn::Linear head = member(*this, "head", nn::Linear(4, 2));

  Tensor forward(const Tensor& x) { return head(block->forward(x)); }
};

TEST_CASE("a block's residual sum is its own, and is inferred only if the block is inlined") {
  needs_stack();
  ExampleNet<FramedExampleBlock> framed;
  ExampleNet<InlinedExampleBlock> inlined;
  const Profile by_frames = counted(framed, torch::randn({1, 4}));
  const Profile by_dataflow = counted(inlined, torch::randn({1, 4}));
  CHECK(names_of(by_frames) == Names{"block.fc", "block.relu", "block/add", "head"});
  CHECK(names_of(by_dataflow) == Names{"block.fc", "block.relu", "block/add", "head"});
  CHECK_FALSE(by_frames.layer("block.relu").inferred);
  CHECK_FALSE(by_frames.layer("block/add").inferred);
  CHECK(by_dataflow.layer("block/add").inferred);
}

struct TwoRelus : nn::Module {
  nn::Linear fc1 = member(*this, "fc1", nn::Linear(4, 5));
  nn::Linear fc2 = member(*this, "fc2", nn::Linear(5, 6));
  nn::ReLU relu1 = member(*this, "relu1", nn::ReLU());
  nn::ReLU relu2 = member(*this, "relu2", nn::ReLU());

  Tensor forward(const Tensor& x) { return torch::relu(relu2(fc2(relu1(fc1(x))))); }
  Tensor reversed(const Tensor& x) {
    Tensor y = fc1(x);
    {
      const layerprof::LayerScope scope(*relu2);
      y = relu2(y);
    }
    return relu1(fc2(y));
  }
};

TEST_CASE("equal layers without weights are named by order, and marked as inferred") {
  needs_stack();
  TwoRelus model;
  const Profile profile = counted(model, torch::randn({1, 4}));
  CHECK(names_of(profile) == Names{"fc1", "relu1", "fc2", "relu2", "/relu"});
  CHECK(profile.layer("relu1").inferred);
  CHECK_FALSE(profile.layer("fc1").inferred);
  CHECK_FALSE(profile.layer("/relu").inferred);
}

TEST_CASE("a LayerScope makes a name exact") {
  TwoRelus model;
  const Profile profile =
      counted(layerprof::with_forward(model, [&](const Tensor& x) { return model.reversed(x); }),
              torch::randn({1, 4}));
  CHECK(names_of(profile) == Names{"fc1", "relu2", "fc2", "relu1"});
  CHECK_FALSE(profile.layer("relu2").inferred);
  CHECK(profile.layer("relu2").input_shapes == Shapes{{1, 5}});
}

struct OutOfOrder : nn::Module {
  nn::MaxPool2d wide = member(*this, "wide", nn::MaxPool2d(4));
  nn::MaxPool2d narrow = member(*this, "narrow", nn::MaxPool2d(2));
  nn::LSTM second = member(*this, "second", nn::LSTM(3, 2));
  nn::LSTM first = member(*this, "first", nn::LSTM(2, 3));

  Tensor forward(const Tensor& x) {
    return std::get<0>(second(std::get<0>(first(wide(narrow(x))))));
  }
};

TEST_CASE("settings and weights tell layers apart that run out of order") {
  needs_stack();
  OutOfOrder model;
  const Tensor x = torch::randn({1, 16, 16});
  const Profile profile = counted(model, x);
  CHECK(names_of(profile) == Names{"narrow", "wide", "first", "second"});
  for (const auto& layer : profile.layers) {
    CHECK(layer.calls == 1);
    CHECK_FALSE(layer.inferred);
  }
  CHECK(profile.layer("first").output_shapes == Shapes{{1, 2, 3}, {1, 2, 3}, {1, 2, 3}});

  Names hooked;
  layerprof::Hooks hooks(model);
  const auto handle =
      hooks.after(layerprof::all_leaves(), [&](auto& call) { hooked.push_back(call.name); });
  hooks.forward(x);
  CHECK(hooked == names_of(profile));
}

// Always inlined when optimizing, as a compiler is free to do with any small forward.
#ifdef __OPTIMIZE__
#define INLINED [[gnu::always_inline]]
#else
#define INLINED
#endif

struct RmsNorm : nn::Module {
  Tensor weight = register_parameter("weight", torch::ones(4));
  INLINED Tensor forward(const Tensor& x) const {
    return x * torch::rsqrt(x.pow(2).mean(-1, true) + 1e-6) * weight;
  }
};

struct Swish : nn::Module {
  INLINED static Tensor forward(const Tensor& x) { return x * x.sigmoid(); }
};

struct Gated : nn::Module {
  nn::Linear up = member(*this, "up", nn::Linear(4, 8));
  std::shared_ptr<Swish> act = register_module("act", std::make_shared<Swish>());
  nn::Linear down = member(*this, "down", nn::Linear(8, 4));
  INLINED Tensor forward(const Tensor& x) { return down(Swish::forward(up(x))); }
};

struct PreNormBlock : nn::Module {
  std::shared_ptr<RmsNorm> norm = register_module("norm", std::make_shared<RmsNorm>());
  std::shared_ptr<Gated> mlp = register_module("mlp", std::make_shared<Gated>());
  INLINED Tensor forward(const Tensor& x) const { return x + mlp->forward(norm->forward(x)); }
};

struct Stack : nn::Module {
  nn::ModuleList blocks = member(*this, "blocks", nn::ModuleList(PreNormBlock(), PreNormBlock()));
  nn::Linear head = member(*this, "head", nn::Linear(4, 2));
  Tensor forward(Tensor x) {
    for (const auto& block : *blocks) x = block->as<PreNormBlock>()->forward(x);
    return head(x.mean(0));
  }
};

TEST_CASE("custom layers keep their operators, inlined or not") {
  Stack model;
  const Profile profile = counted(model, torch::randn({3, 4}));
  CHECK(names_of(profile) == Names{"blocks.0.norm", "blocks.0.mlp.up", "blocks.0.mlp.act",
                                   "blocks.0.mlp.down", "blocks.0/add", "blocks.1.norm",
                                   "blocks.1.mlp.up", "blocks.1.mlp.act", "blocks.1.mlp.down",
                                   "blocks.1/add", "/mean", "head"});
  for (const auto& layer : profile.layers) CHECK(layer.calls == 1);
  CHECK(profile.layer("blocks.1.norm").input_shapes == Shapes{{3, 4}});
  CHECK(profile.layer("blocks.1.mlp.act").output_shapes == Shapes{{3, 8}});
}

struct Sine : nn::Module {
  Tensor weight = register_parameter("weight", torch::ones(4));
  INLINED Tensor forward(const Tensor& x) const { return (x * weight).sin(); }
};

struct Branches : nn::Module {
  nn::Linear left = member(*this, "left", nn::Linear(4, 4));
  nn::Linear right = member(*this, "right", nn::Linear(4, 4));
  INLINED std::pair<Tensor, Tensor> forward(const Tensor& x) { return {left(x), right(x)}; }
};

struct Inception : nn::Module {
  nn::Linear left = member(*this, "left", nn::Linear(4, 2));
  nn::Linear right = member(*this, "right", nn::Linear(4, 2));
  INLINED Tensor forward(const Tensor& x) { return torch::cat({left(x), right(x)}, 1); }
};

struct Endings : nn::Module {
  std::shared_ptr<Sine> sine = register_module("sine", std::make_shared<Sine>());
  std::shared_ptr<Branches> two = register_module("two", std::make_shared<Branches>());
  std::shared_ptr<Inception> mixed = register_module("mixed", std::make_shared<Inception>());
  nn::Linear head = member(*this, "head", nn::Linear(4, 2));
  Tensor forward(const Tensor& x) {
    const auto [a, b] = two->forward(sine->forward(x));
    const Tensor joined = a.cos() - b;
    return head(mixed->forward(joined));
  }
};

TEST_CASE("the lifetimes of tensors show where an inlined layer ends") {
  Endings model;
  CHECK(names_of(counted(model, torch::randn({3, 4}))) ==
        Names{"sine", "two.left", "two.right", "/cos", "/sub", "mixed.left", "mixed.right",
              "mixed/cat", "head"});
}

struct Gate : nn::Module {
  INLINED static Tensor forward(const Tensor& x) { return x * x.sigmoid(); }
};

struct PreActivated : nn::Module {
  nn::Linear a = member(*this, "a", nn::Linear(4, 4));
  nn::Linear b = member(*this, "b", nn::Linear(4, 4));
  INLINED Tensor forward(const Tensor& x) {
    Tensor y = x.tanh();
    y = a(y);
    return b(y);
  }
};

struct Beginnings : nn::Module {
  nn::Linear stem = member(*this, "stem", nn::Linear(4, 4));
  nn::ModuleList gates =
      member(*this, "gates", nn::ModuleList(std::make_shared<Gate>(), std::make_shared<Gate>()));
  std::shared_ptr<Sine> sine = register_module("sine", std::make_shared<Sine>());
  std::shared_ptr<PreActivated> block = register_module("block", std::make_shared<PreActivated>());
  Tensor forward(const Tensor& x) {
    Tensor y = stem(x);
    // NOLINTNEXTLINE(readability-static-accessed-through-instance): as users call their layers.
    for (const auto& gate : *gates) y = y + gate->as<Gate>()->forward(y);
    y = sine->forward(y);
    y = block->forward(y);
    return y;
  }
};

TEST_CASE("inlined layers get the operators before their weights, and those of a list its rounds") {
  needs_stack();
  Beginnings model;
  const Profile profile = counted(model, torch::randn({3, 4}));
  CHECK(names_of(profile) ==
        Names{"stem", "gates.0", "/add", "gates.1", "sine", "block/tanh", "block.a", "block.b"});
  CHECK(profile.layer("/add").calls == 2);
}

struct WithLambda : ExampleLayers {
  [[gnu::noinline]] Tensor forward(const Tensor& x) {
    const std::function<Tensor()> step = [&] { return relu(fc(x)) + 1; };
    return step() * step();
  }
};

TEST_CASE("a lambda within forward is no second call of the module") {
  needs_stack();
  ExampleNet<WithLambda> model;
  const Profile profile = counted(model, torch::randn({1, 4}));
  CHECK(names_of(profile) == Names{"block.fc", "block.relu", "block/add", "block/mul", "head"});
  CHECK(profile.layer("block.fc").calls == 2);
}

struct Looped : nn::Module {
  nn::ModuleList layers =
      member(*this, "layers", nn::ModuleList(nn::Linear(4, 4), nn::Linear(4, 4)));
  nn::ModuleDict heads =
      member(*this, "heads",
             nn::ModuleDict(std::vector<std::pair<std::string, std::shared_ptr<nn::Module>>>{
                 {"idle", nn::Linear(4, 1).ptr()}, {"used", nn::Linear(4, 2).ptr()}}));
  nn::GRUCell cell = member(*this, "cell", nn::GRUCell(4, 4));
  nn::Tanh act = member(*this, "act", nn::Tanh());
  nn::AnyModule any{member(*this, "any", nn::Softmax(1))};

  Tensor forward(Tensor x) {
    for (const auto& layer : *layers) x = act(layer->as<nn::Linear>()->forward(x));
    for (int step = 0; step < 3; ++step) x = cell(x, x);
    return any.forward(heads["used"]->as<nn::Linear>()->forward(x));
  }
};

TEST_CASE("loops, lists, dicts and AnyModule members get their calls") {
  Looped model;
  const Profile profile = counted(model, torch::randn({1, 4}));
  CHECK(names_of(profile) ==
        Names{"layers.0", "act", "layers.1", "cell", "heads.used", "any", "heads.idle"});
  CHECK(profile.layer("act").calls == 2);
  CHECK(profile.layer("cell").calls == 3);
  CHECK(profile.layer("heads.idle").calls == 0);
  CHECK(profile.layer("heads.idle").params == 5);
}

struct Tied : nn::Module {
  nn::Embedding embed = member(*this, "embed", nn::Embedding(50, 8));
  nn::Linear head = member(*this, "head", nn::Linear(nn::LinearOptions(8, 50).bias(false)));
  Tensor gain = register_parameter("gain", torch::ones(50));
  Tensor spare = register_parameter("spare", torch::ones(3));
  Tied() { head->weight.set_data(embed->weight); }

  Tensor forward(const Tensor& ids) {
    const Tensor x = embed(ids);
    const Tensor logits = head(x);
    return (logits + torch::linear(x, embed->weight)) * gain;
  }
};

TEST_CASE("shared weights count once, and a parent's use of them is the parent's") {
  needs_stack();
  Tied model;
  const Profile profile = counted(model, torch::randint(50, {1, 4}));
  CHECK(names_of(profile) == Names{"embed", "head", "/linear", "/add", "/mul", "/spare"});
  CHECK(profile.totals.params == 400 + 50 + 3);
  CHECK(profile.layer("embed").params == 400);
  CHECK(profile.layer("/mul").params == 50);
  CHECK(profile.layer("head").macs == 1600);
  CHECK(profile.layer("/linear").macs == 1600);
}

struct Slicer : nn::Module {
  nn::Sequential body =
      member(*this, "body", nn::Sequential(nn::Linear(4, 4), nn::Identity(), nn::Linear(4, 4)));
  Tensor forward(Tensor x) {
    for (auto layer = body->begin(); layer != body->begin() + 2; ++layer) x = layer->forward(x);
    return body->at<nn::LinearImpl>(2).forward(x.neg());
  }
};

TEST_CASE("a Sequential may be taken apart by the model") {
  Slicer model;
  const Profile profile = counted(model, torch::randn({1, 4}));
  CHECK(names_of(profile) == Names{"body.0", "body.1", "/neg", "body.2"});
  for (const auto& layer : profile.layers) CHECK(layer.calls == 1);
}

struct Labelled {
  virtual ~Labelled() = default;
  std::string label = "the first base";
};

struct Scaler : nn::Module {
  std::int64_t factor = 3;
  // NOLINTNEXTLINE(readability-make-member-function-const): AnyModule takes no const forward.
  Tensor forward(const Tensor& x) { return x * factor; }
};

struct LabelledScaler : Labelled, Scaler {};  // NOLINT(misc-multiple-inheritance)

TEST_CASE("during a pass, Sequential::at finds a layer that is its object's second base") {
  const std::shared_ptr<Scaler> scaler = std::make_shared<LabelledScaler>();
  nn::Sequential body(scaler);
  const Scaler* found = nullptr;
  const auto forward = [&](const Tensor& x) {
    found = &body->at<Scaler>(0);
    return body->forward(x);
  };
  counted(layerprof::with_forward(body, forward), torch::ones({2}));
  CHECK(found == scaler.get());
}

struct DoubleConv : nn::Module {
  DoubleConv(std::int64_t in, std::int64_t out)
      : conv(member(*this, "conv", nn::Conv2d(in, out, 1))),
        norm(member(*this, "norm", nn::BatchNorm2d(out))) {}
  nn::Conv2d conv;
  nn::BatchNorm2d norm;
  nn::SiLU act = member(*this, "act", nn::SiLU());
  INLINED Tensor forward(const Tensor& x) { return act(norm(conv(x))); }
};

struct UNet : nn::Module {
  std::shared_ptr<DoubleConv> up = register_module("up", std::make_shared<DoubleConv>(6, 2));
  std::shared_ptr<DoubleConv> down = register_module("down", std::make_shared<DoubleConv>(1, 2));
  std::shared_ptr<DoubleConv> middle =
      register_module("middle", std::make_shared<DoubleConv>(2, 4));
  nn::MaxPool2d pool = member(*this, "pool", nn::MaxPool2d(2));
  nn::Upsample grow = member(*this, "grow", nn::Upsample(nn::UpsampleOptions().size(Shape{4, 4})));
  Tensor forward(const Tensor& x) {
    const Tensor skip = down->forward(x);
    return up->forward(torch::cat({grow(middle->forward(pool(skip))), skip}, 1));
  }
};

struct MembersInALoop : nn::Module {
  MembersInALoop() {
    for (const std::string index : {"0", "1", "2"}) {
      linears.emplace_back(register_module("fc" + index, nn::Linear(4, 4)));
      relus.emplace_back(register_module("relu" + index, nn::ReLU()));
    }
  }
  std::vector<nn::Linear> linears;
  std::vector<nn::ReLU> relus;
  Tensor forward(Tensor x) {
    for (std::size_t i = 0; i < linears.size(); ++i) x = relus[i](linears[i](x));
    return x;
  }
};

struct PostNormBlock : nn::Module {
  std::shared_ptr<Gated> mlp = register_module("mlp", std::make_shared<Gated>());
  nn::LayerNorm norm = member(*this, "norm", nn::LayerNorm(nn::LayerNormOptions({4})));
  Tensor forward(const Tensor& x) { return norm(x + mlp->forward(x)); }
};

template <class Model>
static void check_rows_and_hooks(const Tensor& x, const Names& expected) {
  Model model;
  model.eval();
  CHECK(names_of(counted(model, x)) == expected);
  Names leaves = expected;
  std::erase_if(leaves,
                [](const std::string& name) { return name.find('/') != std::string::npos; });
  Names hooked;
  layerprof::Hooks hooks(model);
  const auto handle =
      hooks.after(layerprof::all_leaves(), [&](auto& call) { hooked.push_back(call.name); });
  hooks.forward(x);
  CHECK(hooked == leaves);
}

TEST_CASE("rows and hooks agree on skip connections, loops and post-norm blocks") {
  needs_stack();
  check_rows_and_hooks<UNet>(
      torch::randn({1, 1, 4, 4}),
      {"down.conv", "down.norm", "down.act", "pool", "middle.conv", "middle.norm", "middle.act",
       "grow", "/cat", "up.conv", "up.norm", "up.act"});
  check_rows_and_hooks<MembersInALoop>(torch::randn({1, 4}),
                                       {"fc0", "relu0", "fc1", "relu1", "fc2", "relu2"});
  check_rows_and_hooks<PostNormBlock>(torch::randn({1, 4}),
                                      {"mlp.up", "mlp.act", "mlp.down", "/add", "norm"});
}

TEST_CASE("LibTorch's own transformer layers are named") {
  needs_stack();
  nn::TransformerEncoder model(nn::TransformerEncoderOptions(
      nn::TransformerEncoderLayerOptions(16, 2).dim_feedforward(32), 2));
  const Profile profile = counted(model, torch::randn({8, 1, 16}));
  CHECK(profile.totals.macs == 2 * (8 * 4 * 16 * 16 + 2 * 8 * 8 * 16 + 2 * 8 * 16 * 32));
  CHECK(profile.layer("layers.1/add").calls == 2);
  CHECK(profile.layer("layers.1.self_attn/bmm").calls == 2);
  CHECK(profile.layer("layers.1.dropout").output_shapes == Shapes{{8, 1, 32}});
  for (const char* name : {"layers.0.dropout1", "layers.0.dropout2", "layers.1.norm2"}) {
    CHECK(profile.layer(name).calls == 1);
  }
}

}  // namespace test
