// A binary's .eh_frame, which says for each instruction where the frame of its caller is, and is there even
// when the binary is stripped.
//
// The compiler's own unwinder will not do for samples: it takes locks, and follows a wrong table
// (hand-written kernels have them) into a crash. This one allocates nothing, reads only inside the bytes that
// it is given, and knows just the three registers of x86-64 that it takes to find the next frame.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

namespace foresim::record {

// "The frame" is DWARF's canonical frame address: the stack pointer once the function has returned.
struct FrameRule {
  enum class Base : std::uint8_t { unknown, stack_pointer, frame_pointer, word_at_frame_pointer };
  enum class Saved : std::uint8_t { not_at_all, at_frame, at_frame_pointer, unknown };

  // Offsets are added modulo 2^64.
  std::uint64_t offset = 0;
  std::uint64_t return_offset = 0;
  std::uint64_t frame_pointer_offset = 0;
  Base base = Base::unknown;
  Saved return_address = Saved::not_at_all;  // so it stays in the outermost function
  Saved frame_pointer = Saved::not_at_all;
};

namespace dwarf {

inline constexpr std::uint64_t frame_pointer_register = 6;
inline constexpr std::uint64_t stack_pointer_register = 7;
inline constexpr std::uint64_t return_register = 16;

// Past its end it gives zeros.
class Reader {
 public:
  Reader() = default;
  explicit Reader(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  bool empty() const { return bytes_.empty(); }

  Reader take_bytes(std::uint64_t size) {
    const std::span taken = bytes_.first(std::min<std::uint64_t>(size, bytes_.size()));
    bytes_ = bytes_.subspan(taken.size());
    return Reader(taken);
  }

  std::uint64_t take_fixed(std::size_t size) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; const std::uint64_t byte : take_bytes(size).bytes_) {
      number |= byte << shift;
      shift += 8;
    }
    return number;
  }

  std::uint64_t take_unsigned() { return take_leb128(false); }
  std::uint64_t take_signed() { return take_leb128(true); }

  std::uint64_t take_pointer(std::uint64_t encoding) {
    switch (encoding & 7U) {
      case 1: return take_unsigned();
      case 2: return take_fixed(2);
      case 3: return take_fixed(4);
      default: return take_fixed(8);
    }
  }

 private:
  std::uint64_t take_leb128(bool is_signed) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = take_fixed(1);
      number |= (byte & 0x7fU) << shift;
      if (byte >= 0x80) continue;
      if (is_signed && byte >= 0x40 && shift + 7 < 64) number |= ~std::uint64_t{0} << (shift + 7);
      break;
    }
    return number;
  }

  std::span<const std::uint8_t> bytes_;
};

// Runs call frame instructions, as section 6.4 of DWARF 5 defines them, up to an offset in the function.
class FrameProgram {
 public:
  FrameProgram(std::uint64_t code_unit, std::uint64_t data_unit)
      : code_unit_(code_unit), data_unit_(data_unit) {}

  FrameRule rule_at(std::uint64_t offset, Reader common, Reader own) {
    for (Reader* instructions : {&common, &own}) {
      initial_ = rule_;
      while (!instructions->empty() && position_ <= offset) {
        if (!run_one(*instructions)) return {};
      }
    }
    return rule_;
  }

 private:
  using Base = FrameRule::Base;
  using Saved = FrameRule::Saved;

  bool run_one(Reader& in) {
    const std::uint64_t code = in.take_fixed(1);
    const std::uint64_t operand = code & 0x3fU;
    switch (code >> 6U) {
      case 1: position_ += operand * code_unit_; return true;
      case 2: save(operand, Saved::at_frame, in.take_unsigned() * data_unit_); return true;
      case 3: restore(operand); return true;
      default: return run_extended(code, in);
    }
  }

  bool run_extended(std::uint64_t code, Reader& in) {
    switch (code) {
      case 0x00: break;  // nop
      case 0x02:         // advance_loc1, 2 and 4
      case 0x03:
      case 0x04: position_ += in.take_fixed(std::size_t{1} << (code - 2)) * code_unit_; break;
      case 0x0a:  // remember_state
        if (depth_ == remembered_.size()) return false;
        remembered_[depth_++] = rule_;
        break;
      case 0x0b:  // restore_state
        if (depth_ == 0) return false;
        rule_ = remembered_[--depth_];
        break;
      case 0x0c:  // def_cfa
        set_base(in.take_unsigned());
        rule_.offset = in.take_unsigned();
        break;
      case 0x0d: set_base(in.take_unsigned()); break;                 // def_cfa_register
      case 0x0e: rule_.offset = in.take_unsigned(); break;            // def_cfa_offset
      case 0x0f: set_base(in.take_bytes(in.take_unsigned())); break;  // def_cfa_expression
      case 0x12:                                                      // def_cfa_sf
        set_base(in.take_unsigned());
        rule_.offset = in.take_signed() * data_unit_;
        break;
      case 0x13: rule_.offset = in.take_signed() * data_unit_; break;  // def_cfa_offset_sf
      case 0x2e: in.take_unsigned(); break;                            // GNU_args_size
      default: return run_on_register(code, in.take_unsigned(), in);
    }
    return true;
  }

  bool run_on_register(std::uint64_t code, std::uint64_t which, Reader& in) {
    switch (code) {
      case 0x05: save(which, Saved::at_frame, in.take_unsigned() * data_unit_); break;  // offset_extended
      case 0x06: restore(which); break;
      case 0x07:                                            // undefined
      case 0x08: save(which, Saved::not_at_all, 0); break;  // same_value
      case 0x09:                                            // register
      case 0x14:                                            // val_offset, and its signed form
      case 0x15: save(which, Saved::unknown, in.take_unsigned()); break;
      case 0x10:    // expression
      case 0x16: {  // val_expression
        Reader expression = in.take_bytes(in.take_unsigned());
        const std::optional<std::uint64_t> offset = from_frame_pointer(expression);
        const bool is_plain = code == 0x10 && offset && expression.empty();
        save(which, is_plain ? Saved::at_frame_pointer : Saved::unknown, offset.value_or(0));
        break;
      }
      case 0x11: save(which, Saved::at_frame, in.take_signed() * data_unit_); break;  // offset_extended_sf
      default: return false;
    }
    return true;
  }

  static std::optional<std::uint64_t> from_frame_pointer(Reader& expression) {
    constexpr std::uint64_t first_base_register = 0x70;
    if (expression.take_fixed(1) != first_base_register + frame_pointer_register) return std::nullopt;
    return expression.take_signed();
  }

  void set_base(std::uint64_t which) {
    rule_.base = which == stack_pointer_register   ? Base::stack_pointer
                 : which == frame_pointer_register ? Base::frame_pointer
                                                   : Base::unknown;
  }

  // A function that aligns its stack for wide vectors keeps its frame's address on it.
  void set_base(Reader expression) {
    constexpr std::uint64_t dereference = 0x06;
    const std::optional<std::uint64_t> offset = from_frame_pointer(expression);
    const bool is_known = offset && expression.take_fixed(1) == dereference && expression.empty();
    rule_.base = is_known ? Base::word_at_frame_pointer : Base::unknown;
    rule_.offset = offset.value_or(0);
  }

  void save(std::uint64_t which, Saved how, std::uint64_t offset) {
    if (which == return_register) {
      rule_.return_address = how;
      rule_.return_offset = offset;
    } else if (which == frame_pointer_register) {
      rule_.frame_pointer = how;
      rule_.frame_pointer_offset = offset;
    }
  }

  void restore(std::uint64_t which) {
    if (which == return_register) save(which, initial_.return_address, initial_.return_offset);
    if (which == frame_pointer_register) save(which, initial_.frame_pointer, initial_.frame_pointer_offset);
  }

  std::uint64_t code_unit_;
  std::uint64_t data_unit_;
  std::uint64_t position_ = 0;
  FrameRule rule_;
  FrameRule initial_;
  std::array<FrameRule, 3> remembered_;
  std::size_t depth_ = 0;
};

}  // namespace dwarf

// Addresses are those of the binary's file.
class UnwindTable {
 public:
  UnwindTable() = default;
  // `segment` begins at `start`, and holds .eh_frame and, at `index`, .eh_frame_hdr.
  UnwindTable(std::span<const std::uint8_t> segment, std::uint64_t start, std::uint64_t index)
      : segment_(segment), start_(start), index_(index) {
    constexpr std::uint64_t usual_encodings = 0x3b031b01;  // every linker's: a sorted table of 32-bit offsets
    dwarf::Reader header = at(index);
    if (header.take_fixed(4) != usual_encodings) return;
    header.take_fixed(4);
    entries_ = header.take_fixed(4);
  }

  // Of the function that holds the address.
  std::optional<std::uint64_t> function_start(std::uint64_t address) const {
    const std::optional<Entry> entry = entry_for(address);
    return entry ? std::optional(entry->start) : std::nullopt;
  }

  // Its base is unknown if the table does not say.
  FrameRule rule_at(std::uint64_t address) const {
    const std::optional<Entry> entry = entry_for(address);
    if (!entry) return {};
    return dwarf::FrameProgram(entry->common.code_unit, entry->common.data_unit)
        .rule_at(address - entry->start, entry->common.instructions, entry->instructions);
  }

 private:
  struct Common {
    std::uint64_t code_unit = 0;
    std::uint64_t data_unit = 0;
    std::uint64_t pointer_encoding = 0;
    bool has_augmentation = false;
    dwarf::Reader instructions;
  };

  struct Entry {
    std::uint64_t start = 0;
    Common common;
    dwarf::Reader instructions;
  };

  dwarf::Reader at(std::uint64_t address) const {
    return address - start_ < segment_.size() ? dwarf::Reader(segment_.subspan(address - start_))
                                              : dwarf::Reader();
  }

  dwarf::Reader record_at(std::uint64_t address) const {
    dwarf::Reader rest = at(address);
    return rest.take_bytes(rest.take_fixed(4));
  }

  // Column 0 is a function's start, and column 1 its record.
  std::uint64_t indexed(std::uint64_t row, std::uint64_t column) const {
    const auto offset = static_cast<std::int32_t>(at(index_ + 12 + 8 * row + 4 * column).take_fixed(4));
    return index_ + static_cast<std::uint64_t>(std::int64_t{offset});
  }

  Common common_at(std::uint64_t address) const {
    dwarf::Reader record = record_at(address);
    record.take_fixed(4 + 1);  // its mark and version
    dwarf::Reader letters = record;
    while (record.take_fixed(1) != 0) {
    }
    Common common{.code_unit = record.take_unsigned(), .data_unit = record.take_signed()};
    record.take_unsigned();  // the column of the return address
    common.has_augmentation = letters.take_fixed(1) == 'z';
    dwarf::Reader data = record.take_bytes(common.has_augmentation ? record.take_unsigned() : 0);
    for (std::uint64_t letter = 0; !data.empty() && (letter = letters.take_fixed(1)) != 0;) {
      if (letter == 'R') common.pointer_encoding = data.take_fixed(1);
      if (letter == 'P') data.take_pointer(data.take_fixed(1));
      if (letter == 'L') data.take_fixed(1);
    }
    common.instructions = record;
    return common;
  }

  std::optional<Entry> entry_for(std::uint64_t address) const {
    std::uint64_t after = 0;
    for (std::uint64_t end = entries_; after < end;) {
      const std::uint64_t middle = after + (end - after) / 2;
      if (indexed(middle, 0) <= address) {
        after = middle + 1;
      } else {
        end = middle;
      }
    }
    if (after == 0) return std::nullopt;
    const std::uint64_t place = indexed(after - 1, 1);
    dwarf::Reader record = record_at(place);
    Entry entry{indexed(after - 1, 0), common_at(place + 4 - record.take_fixed(4))};
    record.take_pointer(entry.common.pointer_encoding);
    if (address - entry.start >= record.take_pointer(entry.common.pointer_encoding)) return std::nullopt;
    if (entry.common.has_augmentation) record.take_bytes(record.take_unsigned());
    entry.instructions = record;
    return entry;
  }

  std::span<const std::uint8_t> segment_;
  std::uint64_t start_ = 0;
  std::uint64_t index_ = 0;
  std::uint64_t entries_ = 0;
};

}  // namespace foresim::record
