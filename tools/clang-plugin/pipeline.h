// Turns on clang's own matching pass, and feeds it a profile from memory.
//
// Adding that pass at an extension point would give other hints: under -fmemory-profile-use, clang
// first inlines small functions, and it offers plugins no place after that.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Passes/OptimizationLevel.h>

#include <memory>

namespace llvm
{
class Module;
class PassBuilder;
} // namespace llvm

// Gives the profile of the module that is being compiled.
class Supplier
{
  public:
    virtual ~Supplier() = default;

    // Called early for each module, also where no matching will follow.
    virtual void begin(const llvm::Module &module, llvm::OptimizationLevel level) = 0;

    // False in a pipeline that was spelled out by hand, whose matching pass names its own file.
    virtual bool has_begun() const = 0;

    // The bytes of an indexed profile, valid until release(). With none, the pass is skipped.
    virtual llvm::StringRef supply() = 0;
    virtual void release() = 0;
};

bool has_profile_already(llvm::PassBuilder &builder);

// Makes `builder` build the pipeline of -fmemory-profile-use.
void match_from(llvm::PassBuilder &builder, const std::shared_ptr<Supplier> &supplier);
