#include "formats/paraver/labels.hpp"

#include <filesystem>
#include <vector>

#include "formats/lines.hpp"
#include "formats/words.hpp"
#include "units/typed_text.hpp"

namespace foresim::formats::paraver {
namespace {

// The numbers that are left out are local calls.
constexpr std::string_view extrae_numbers =
    "1 Send 2 Recv 3 Isend 4 Irecv 5 Wait 6 Waitall 7 Bcast 8 Barrier 9 Reduce 10 Allreduce 11 Alltoall "
    "12 Alltoallv 13 Gather 14 Gatherv 15 Scatter 16 Scatterv 17 Allgather 18 Allgatherv 21 Comm_create "
    "22 Comm_dup 23 Comm_split 25 Comm_free 30 Scan 31 Init 32 Finalize 33 Bsend 34 Ssend 35 Rsend "
    "36 Ibsend 37 Issend 38 Irsend 39 Test 40 Cancel 41 Sendrecv 42 Sendrecv_replace 43 Cart_create "
    "49 Cart_sub 54 Graph_create 59 Waitany 60 Waitsome 61 Probe 62 Iprobe 63 Win_create 64 Win_free 65 Put "
    "66 Get 67 Accumulate 68 Win_fence 69 Win_start 70 Win_complete 71 Win_post 72 Win_wait 73 Win_test "
    "74 Win_lock 75 Win_unlock 80 Reduce_scatter 96 Intercomm_create 97 Intercomm_merge 100 Abort "
    "112 Bsend_init 114 Buffer_detach 115 Request_free 116 Recv_init 117 Send_init 121 Rsend_init "
    "122 Ssend_init 123 Start 124 Startall 125 Testall 126 Testany 128 Testsome 132 Type_free 141 File_open "
    "142 File_close 143 File_read 144 File_read_all 145 File_write 146 File_write_all 147 File_read_at "
    "148 File_read_at_all 149 File_write_at 150 File_write_at_all 151 Comm_spawn 152 Comm_spawn_multiple "
    "153 Request_get_status 154 Ireduce 155 Iallreduce 156 Ibarrier 157 Ibcast 158 Ialltoall 159 Ialltoallv "
    "160 Iallgather 161 Iallgatherv 162 Igather 163 Igatherv 164 Iscatter 165 Iscatterv 166 Ireduce_scatter "
    "167 Iscan 168 Reduce_scatter_block 169 Ireduce_scatter_block 170 Alltoallw 171 Ialltoallw "
    "172 Get_accumulate 173 Dist_graph_create 174 Neighbor_allgather 175 Ineighbor_allgather "
    "176 Neighbor_allgatherv 177 Ineighbor_allgatherv 178 Neighbor_alltoall 179 Ineighbor_alltoall "
    "180 Neighbor_alltoallv 181 Ineighbor_alltoallv 182 Neighbor_alltoallw 183 Ineighbor_alltoallw "
    "184 Fetch_and_op 185 Compare_and_swap 186 Win_flush 187 Win_flush_all 188 Win_flush_local "
    "189 Win_flush_local_all 190 Mprobe 191 Improbe 192 Mrecv 193 Imrecv 194 Comm_split_type "
    "195 File_write_all_begin 196 File_write_all_end 197 File_read_all_begin 198 File_read_all_end "
    "199 File_write_at_all_begin 200 File_write_at_all_end 201 File_read_at_all_begin "
    "202 File_read_at_all_end 203 File_read_ordered 204 File_read_ordered_begin 205 File_read_ordered_end "
    "206 File_read_shared 207 File_write_ordered 208 File_write_ordered_begin 209 File_write_ordered_end "
    "210 File_write_shared 211 Comm_dup_with_info 212 Dist_graph_create_adjacent 213 Comm_create_group "
    "214 Exscan 215 Iexscan ";

std::string extrae_name(std::uint64_t value) {
  for (std::string_view rest = extrae_numbers; !trimmed(rest).empty();) {
    const std::string_view number = take_word(rest);
    const std::string_view name = take_word(rest);
    if (to_number<std::uint64_t>(number) == value) return "MPI_" + std::string(name);
  }
  return {};
}

std::string labels_path(std::filesystem::path path) {
  if (lower_case(path.extension().string()) == ".gz") path.replace_extension();
  return path.replace_extension(path.extension() == ".PRV" ? ".PCF" : ".pcf");
}

}  // namespace

Labels::Labels(const std::string& trace_path) : path_(labels_path(trace_path)) {
  if (std::error_code absent; !std::filesystem::exists(path_, absent)) return;
  const StreamedText text(path_);
  Lines lines(text);
  enum class Section : std::uint8_t { other, types, values } section = Section::other;
  std::vector<std::uint64_t> types;  // that share the next values
  for (std::string_view line; lines.next(line);) {
    const std::string_view first = take_word(line);
    if (first.empty()) continue;
    const std::optional<std::int64_t> number = to_number<std::int64_t>(first);
    if (first == "EVENT_TYPE") {
      section = Section::types;
      types.clear();
    } else if (!number) {
      section = first == "VALUES" ? Section::values : Section::other;
    } else if (section == Section::types) {
      const std::uint64_t type = to_number<std::uint64_t>(take_word(line)).value_or(0);
      if ((type >= first_mpi_call && type <= last_mpi_call) || type == file_call || type == user_function ||
          names_a_caller(type)) {
        types.push_back(type);
      }
    } else if (section == Section::values) {
      for (const std::uint64_t type : types) names_[{type, *number}] = trimmed(line);
    }
  }
}

std::string Labels::name(std::uint64_t type, std::uint64_t value) const {
  if (const auto known = names_.find({type, value}); known != names_.end()) return known->second;
  return type >= first_mpi_call && type <= last_mpi_call ? extrae_name(value) : std::string();
}

}  // namespace foresim::formats::paraver
