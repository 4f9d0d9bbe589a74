// A pass plugin that gives LLVM's own matching pass the part of an .hdx file that a module needs.
#include "pipeline.h"
#include "settings.h"

#include <heapdex/subset.h>

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MD5.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include <cstdlib>
#include <memory>
#include <vector>

using namespace llvm;

namespace
{

template <auto function> using Calling = std::integral_constant<decltype(function), function>;
using Reader = std::unique_ptr<hdx_reader, Calling<hdx_reader_close>>;
using Subset = std::unique_ptr<hdx_subset, Calling<hdx_subset_free>>;

constexpr bool reads_summary = LLVM_VERSION_MAJOR >= 21;

// Speaks through clang, so that -Werror and -w apply.
struct Messenger {
    LLVMContext *context;
    const char *path;

    void say(DiagnosticSeverity severity, const Twine &message, StringRef hint) const
    {
        const std::string text = (message + (hint.empty() ? "" : "; ") + hint).str();
        context->diagnose(DiagnosticInfoPGOProfile("heapdex", text, severity));
    }

    void pass_on(DiagnosticSeverity severity, const hdx_error &error) const
    {
        say(severity, (*error.file ? Twine() : Twine(path) + ": ") + error.message, error.hint);
    }

    void warn(const Twine &problem, StringRef hint) const
    {
        say(DS_Warning, Twine(path) + ": " + problem, hint);
    }
};

void on_warning(void *messenger, const hdx_error *warning)
{
    static_cast<const Messenger *>(messenger)->pass_on(DS_Warning, *warning);
}

Reader open_profile(Messenger &messenger)
{
    if (!messenger.path || !*messenger.path) {
        messenger.say(DS_Error, "HEAPDEX_PROFILE is not set", "set it to the path of an .hdx file");
        return nullptr;
    }
    hdx_env env = {};
    env.size = sizeof env;
    env.context = &messenger;
    env.on_warning = on_warning;
    hdx_reader_options options = {};
    options.size = sizeof options;
    options.env = &env;

    hdx_reader *reader = nullptr;
    hdx_error error;
    if (hdx_reader_open(messenger.path, &options, &reader, &error) != HDX_OK)
        messenger.pass_on(DS_Error, error);
    return Reader(reader);
}

// Line tables alone name a C++ function as it is written, and the profile knows it as it is linked.
bool lacks_linkage_name(const Function &function)
{
    const DISubprogram *described = function.getSubprogram();
    const DICompileUnit *unit = described ? described->getUnit() : nullptr;
    return unit && function.getName().starts_with("_Z") &&
           unit->getEmissionKind() != DICompileUnit::FullDebug && !unit->getDebugInfoForProfiling();
}

bool has_code(const Module &module)
{
    return !all_of(module, std::mem_fn(&Function::isDeclaration));
}

void check_debug_info(const Module &module, const Messenger &messenger)
{
    if (has_code(module) && !module.getNamedMetadata("llvm.dbg.cu"))
        messenger.warn("has no effect without debug info", "add -g -fdebug-info-for-profiling");
    else if (any_of(module, lacks_linkage_name))
        messenger.warn("has no effect on C++ functions with line tables alone",
                       "add -fdebug-info-for-profiling");
}

// The matching pass hashes a name as it stands, whereas hdx_guid() would drop a suffix.
std::vector<uint64_t> guids_of(const Module &module)
{
    std::vector<uint64_t> guids;
    for (const Function &function : module)
        if (!function.isDeclaration())
            guids.push_back(MD5Hash(function.getName()));
    return guids;
}

Subset extract(const hdx_reader &reader, const Module &module, const Messenger &messenger)
{
    const Settings settings = read_settings();
    const bool is_pruned = hdx_reader_get_info(&reader)->traits.flags & HDX_TRAIT_PRUNED;
    if (is_pruned && settings.needs_all_contexts)
        messenger.warn(Twine("pruned, but -") + settings.needs_all_contexts + " needs all contexts",
                       "merge the runs again without --prune");

    hdx_subset_options options = {};
    options.size = sizeof options;
    options.for_clang = LLVM_VERSION_MAJOR;
    options.memprof_version = reads_summary ? HDX_MEMPROF_V4 : HDX_MEMPROF_AUTO;
    options.thresholds = &settings.thresholds;
    options.prune = !settings.needs_all_contexts;
    options.all_functions = settings.needs_whole_profile;

    const std::vector<uint64_t> guids = guids_of(module);
    hdx_subset *subset = nullptr;
    hdx_error error;
    if (hdx_subset_new(&reader, guids.data(), guids.size(), &options, &subset, &error) != HDX_OK)
        messenger.pass_on(DS_Error, error);
    return Subset(subset);
}

class HdxSupplier : public Supplier
{
  public:
    explicit HdxSupplier(bool is_second) : is_second_profile(is_second)
    {
    }

    void begin(const Module &compiled, OptimizationLevel level) override
    {
        module = &compiled;
        messenger = {&compiled.getContext(), std::getenv("HEAPDEX_PROFILE")};
        if (level == OptimizationLevel::O0 && open_profile(messenger))
            messenger.warn("has no effect at -O0", "compile with -O1 or higher");
    }

    bool has_begun() const override
    {
        return module != nullptr;
    }

    StringRef supply() override
    {
        if (is_second_profile) {
            messenger.say(DS_Error, "the plugin takes the place of -fmemory-profile-use",
                          "give clang only one of them");
        } else if (const Reader reader = open_profile(messenger)) {
            check_debug_info(*module, messenger);
            subset = extract(*reader, *module, messenger);
        }
        if (!subset)
            return {};
        return {static_cast<const char *>(hdx_subset_data(subset.get())),
                hdx_subset_size(subset.get())};
    }

    void release() override
    {
        subset.reset();
    }

  private:
    bool is_second_profile;
    const Module *module = nullptr;
    Messenger messenger = {};
    Subset subset;
};

void register_callbacks(PassBuilder &builder)
{
    match_from(builder, std::make_shared<HdxSupplier>(has_profile_already(builder)));
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    return {LLVM_PLUGIN_API_VERSION, "heapdex", HDX_VERSION, register_callbacks};
}
