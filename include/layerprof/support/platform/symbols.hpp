#pragma once

// Names the function that holds an address.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <layerprof/support/platform/features.hpp>
#include <layerprof/support/platform/type_info.hpp>
#include <layerprof/support/read_file.hpp>

#ifdef LAYERPROF_HAS_GLIBC
#include <link.h>
#endif
#ifdef LAYERPROF_HAS_LINUX
#include <dlfcn.h>
#endif

namespace layerprof::detail::inline support {

#ifdef LAYERPROF_HAS_GLIBC

/// The functions of one ELF file. The loader knows only exported names, which a program's own
/// `forward` functions are not, and searches those one by one, which takes milliseconds in
/// LibTorch.
class ElfFunctions {
 public:
  explicit ElfFunctions(const char* path) : file_(std::fopen(path, "rbe")) {
    const auto header = read<ElfW(Ehdr)>(0, 1);
    if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return;
    const auto sections = read<ElfW(Shdr)>(header[0].e_shoff, header[0].e_shnum);
    const ElfW(Shdr)* table = nullptr;
    // LibTorch exports its layers, and its full table is ten times as long.
    const bool exported_only = std::strstr(path, "/libtorch_c") != nullptr;
    for (const auto& section : sections) {
      if ((section.sh_type == SHT_SYMTAB && !exported_only) ||
          (section.sh_type == SHT_DYNSYM && table == nullptr)) {
        table = &section;
      }
    }
    stripped_ = !exported_only && (table == nullptr || table->sh_type != SHT_SYMTAB);
    if (table == nullptr || table->sh_link >= sections.size()) return;
    names_offset_ = sections[table->sh_link].sh_offset;
    for (const auto& symbol :
         read<ElfW(Sym)>(table->sh_offset, table->sh_size / sizeof(ElfW(Sym)))) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) {
        functions_.push_back(
            {symbol.st_value, static_cast<std::uint32_t>(symbol.st_size), symbol.st_name});
      }
    }
    std::ranges::sort(functions_, {}, &Function::start);
  }

  [[nodiscard]] bool is_stripped() const { return stripped_; }

  /// The mangled name of the function at an address of the file's own, or "".
  [[nodiscard]] std::string name_at(std::uintptr_t address) const {
    auto found = std::ranges::upper_bound(functions_, address, {}, &Function::start);
    if (found == functions_.begin()) return {};
    --found;
    std::string name;
    if (address < found->start + found->size && seek(names_offset_ + found->name)) {
      for (int c = std::fgetc(file_.get()); c > 0; c = std::fgetc(file_.get()))
        name += static_cast<char>(c);
    }
    return name;
  }

 private:
  struct Function {
    std::uintptr_t start;
    std::uint32_t size;
    std::uint32_t name;
  };

  [[nodiscard]] bool seek(std::size_t offset) const {
    return file_ && std::fseek(file_.get(), static_cast<long>(offset), SEEK_SET) == 0;
  }

  template <class T>
  [[nodiscard]] std::vector<T> read(std::size_t offset, std::size_t count) const {
    std::vector<T> items(count);
    if (!seek(offset) || std::fread(items.data(), sizeof(T), count, file_.get()) != count)
      return {};
    return items;
  }

  OpenFile file_;
  bool stripped_ = true;
  std::size_t names_offset_ = 0;
  std::vector<Function> functions_;
};

#endif

/// Not thread-safe.
class Symbols {
 public:
  /// The demangled name of the function that holds an address, or "". Nothing, if the name is
  /// missing because its file was stripped.
  std::optional<std::string> function_at([[maybe_unused]] std::uintptr_t address) {
#ifdef LAYERPROF_HAS_GLIBC
    Object object{.address = address};
    if (dl_iterate_phdr(find_object, &object) == 0) return "";
    const std::string path = object.path.empty() ? "/proc/self/exe" : object.path;
    const ElfFunctions& functions = files_.try_emplace(path, path.c_str()).first->second;
    const std::string name = functions.name_at(address - object.base);
    if (name.empty() && functions.is_stripped()) return std::nullopt;
    return demangle(name.c_str());
#elif defined(LAYERPROF_HAS_LINUX)
    Dl_info info{};
    const bool found = dladdr(reinterpret_cast<void*>(address), &info) != 0;
    return found && info.dli_sname != nullptr ? demangle(info.dli_sname) : "";
#else
    return std::nullopt;
#endif
  }

#ifdef LAYERPROF_HAS_GLIBC
 private:
  struct Object {
    std::uintptr_t address = 0;
    std::uintptr_t base = 0;
    std::string path{};
  };

  static int find_object(dl_phdr_info* info, std::size_t /*size*/, void* data) {
    auto& object = *static_cast<Object*>(data);
    for (std::size_t i = 0; i < info->dlpi_phnum; ++i) {
      const auto& segment = info->dlpi_phdr[i];
      if (segment.p_type == PT_LOAD &&
          object.address - (info->dlpi_addr + segment.p_vaddr) < segment.p_memsz) {
        object.base = info->dlpi_addr;
        object.path = info->dlpi_name;
        return 1;
      }
    }
    return 0;
  }

  std::unordered_map<std::string, ElfFunctions> files_;
#endif
};

}  // namespace layerprof::detail::inline support
