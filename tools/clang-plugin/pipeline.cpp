#include "pipeline.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace llvm;

namespace
{

using Files = IntrusiveRefCntPtr<vfs::FileSystem>;

constexpr const char *profile_name = "/heapdex/profile";
constexpr const char *matching_pass = "MemProfUsePass";

// PassBuilder has no setters. An explicit instantiation may name a private member, and the compiler
// still checks its name and type against LLVM's header.
std::optional<PGOOptions> &options_of(PassBuilder &builder);

template <auto member> struct ExposeOptions {
    friend std::optional<PGOOptions> &options_of(PassBuilder &builder)
    {
        return builder.*member;
    }
};
template struct ExposeOptions<&PassBuilder::PGOOpt>;

// Where profiles are looked for.
Files &files_of(PassBuilder &builder);

#if LLVM_VERSION_MAJOR >= 22
template <auto member> struct ExposeFiles {
    friend Files &files_of(PassBuilder &builder)
    {
        return builder.*member;
    }
};
template struct ExposeFiles<&PassBuilder::FS>;

PGOOptions default_options()
{
    return {"", "", "", profile_name};
}
#else
Files &files_of(PassBuilder &builder)
{
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): match_from() has set them
    return options_of(builder)->FS;
}

PGOOptions default_options()
{
    return {"", "", "", profile_name, vfs::getRealFileSystem()};
}
#endif

// Other profiles, such as that of -fprofile-use, are read through it too.
class FilesWithProfile : public vfs::ProxyFileSystem
{
  public:
    using ProxyFileSystem::ProxyFileSystem;

    void lend(StringRef bytes)
    {
        memory = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
        memory->addFileNoOwn(profile_name, 0, MemoryBufferRef(bytes, profile_name));
    }

    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override
    {
        return memory && path.str() == profile_name ? memory->openFileForRead(path)
                                                    : ProxyFileSystem::openFileForRead(path);
    }

  private:
    IntrusiveRefCntPtr<vfs::InMemoryFileSystem> memory;
};

struct HeapdexPass : PassInfoMixin<HeapdexPass> {
    std::shared_ptr<Supplier> supplier;
    OptimizationLevel level;

    PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const
    {
        supplier->begin(module, level);
        return PreservedAnalyses::all();
    }

    static bool isRequired()
    {
        return true;
    }
};

void surround_matching(PassInstrumentationCallbacks &callbacks,
                       const std::shared_ptr<Supplier> &supplier,
                       const IntrusiveRefCntPtr<FilesWithProfile> &files)
{
    callbacks.registerShouldRunOptionalPassCallback([=](StringRef pass, const Any & /*unit*/) {
        if (pass != matching_pass || !supplier->has_begun())
            return true;
        const StringRef bytes = supplier->supply();
        files->lend(bytes);
        return !bytes.empty();
    });
    callbacks.registerAfterPassCallback([=](StringRef pass, const auto &.../*unit, result*/) {
        if (pass == matching_pass)
            supplier->release();
    });
}

} // namespace

bool has_profile_already(PassBuilder &builder)
{
    const std::optional<PGOOptions> &options = options_of(builder);
    return options && !options->MemoryProfile.empty();
}

void match_from(PassBuilder &builder, const std::shared_ptr<Supplier> &supplier)
{
    PassInstrumentationCallbacks *callbacks = builder.getPassInstrumentationCallbacks();
    if (!callbacks)
        return; // clang, lld and opt always have them

    std::optional<PGOOptions> &options = options_of(builder);
    options = options.value_or(default_options());
    options->MemoryProfile = profile_name;
    Files &files = files_of(builder);
    const auto ours =
        makeIntrusiveRefCnt<FilesWithProfile>(files ? files : vfs::getRealFileSystem());
    files = ours;
    surround_matching(*callbacks, supplier, ours);
    builder.registerPipelineEarlySimplificationEPCallback(
        [=](ModulePassManager &passes, OptimizationLevel level, auto... /*phase*/) {
            passes.addPass(HeapdexPass{{}, supplier, level});
        });
}
