// Looks up counters with LLVM's IndexedInstrProfReader, as a baseline for counter_lookup.c.

#include "llvm/ProfileData/InstrProfReader.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

int main(int argc, char **argv)
{
    std::FILE *List = argc == 3 ? std::fopen(argv[2], "r") : nullptr;
    if (!List)
        return 2;
    const llvm::ExitOnError Check("peer_counter_lookup: ");
    const auto Reader =
        Check(llvm::IndexedInstrProfReader::create(argv[1], *llvm::vfs::getRealFileSystem()));
    uint64_t Counts = 0, Sites = 0;
    for (char Line[1024], *Name; std::fgets(Line, sizeof Line, List);) {
        const uint64_t Hash = std::strtoull(Line, &Name, 10);
        const auto Record =
            Check(Reader->getInstrProfRecord(llvm::StringRef(Name + 1).drop_back(), Hash));
        for (const uint64_t Count : Record.Counts)
            Counts += Count;
        Sites += Record.getNumValueSites(llvm::IPVK_IndirectCallTarget);
    }
    (void)std::fclose(List);
    std::printf("counts=%" PRIu64 " sites=%" PRIu64 "\n", Counts, Sites);
    return 0;
}
