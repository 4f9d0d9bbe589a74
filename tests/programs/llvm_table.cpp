// Reads a table of heapdex/table.h with LLVM's OnDiskChainedHashTable, and prints each word's data.
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MD5.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/OnDiskHashTable.h"
#include "llvm/Support/raw_ostream.h"

using llvm::StringRef;
using llvm::support::endian::read64le;

struct Trait {
    using internal_key_type = StringRef;
    using external_key_type = StringRef;
    using data_type = StringRef;
    using hash_value_type = uint64_t;
    using offset_type = uint64_t;

    static bool EqualKey(StringRef A, StringRef B)
    {
        return A == B;
    }
    static StringRef GetInternalKey(StringRef Key)
    {
        return Key;
    }
    static uint64_t ComputeHash(StringRef Key)
    {
        return llvm::MD5Hash(Key);
    }
    static std::pair<uint64_t, uint64_t> ReadKeyDataLength(const unsigned char *&At)
    {
        At += 16;
        return {read64le(At - 16), read64le(At - 8)};
    }
    static StringRef ReadKey(const unsigned char *At, uint64_t Size)
    {
        return {reinterpret_cast<const char *>(At), Size};
    }
    static StringRef ReadData(StringRef, const unsigned char *At, uint64_t Size)
    {
        return ReadKey(At, Size);
    }
};

int main(int argc, char **argv)
{
    using Table = llvm::OnDiskChainedHashTable<Trait>;
    const auto File = llvm::MemoryBuffer::getFile(argv[1]);
    if (!File)
        return 1;
    const unsigned char *Base = (*File)->getBuffer().bytes_begin();
    const std::unique_ptr<Table> Words(Table::Create(Base + read64le(Base + 8), Base));
    for (int I = 2; I < argc; I++) {
        const auto Found = Words->find(argv[I]);
        llvm::outs() << (Found == Words->end() ? "absent" : *Found) << '\n';
    }
}
