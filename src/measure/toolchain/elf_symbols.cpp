#include "measure/toolchain/elf_symbols.h"

#include <gelf.h>

#include <algorithm>
#include <memory>

namespace opsmith {

DynamicSymbols dynamic_symbols(std::string library) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(library.data(), library.size()), elf_end);
  DynamicSymbols symbols;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 1; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
      const char* name = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
      if (name != nullptr && *name != '\0')
        (symbol.st_shndx == SHN_UNDEF ? symbols.imported : symbols.exported).emplace_back(name);
    }
  }
  std::ranges::sort(symbols.imported);
  return symbols;
}

}  // namespace opsmith
