// The running MPI library, as the handlers use it. This folder is compiled once for each ABI, into the
// namespace FORESIM_ABI, and is linked to no MPI library: whatever it needs of one is looked up.
#pragma once

#include <mpi.h>

#include <algorithm>

#include "record/mpi_abi.hpp"
#include "record/mpi_library.hpp"

#ifdef OPEN_MPI
// Open MPI's predefined handles are the addresses of its variables.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(::foresim::record::FORESIM_ABI::library.global)
#define FORESIM_MPI_VARIABLES(X) \
  X(ompi_mpi_comm_world)         \
  X(ompi_mpi_comm_null)          \
  X(ompi_mpi_datatype_null) X(ompi_mpi_op_null) X(ompi_request_null) X(ompi_message_no_proc)
#else
#define FORESIM_MPI_VARIABLES(X)
#endif

#ifdef FORESIM_STANDARD_ABI
#define FORESIM_ABI_QUERIES(X) X(Abi_get_version) X(Get_count_c) X(Test_cancelled)
#else
#define FORESIM_ABI_QUERIES(X)
#endif

// clang-format off
#define FORESIM_MPI_QUERIES(X) \
  X(Query_thread) X(Error_class) X(Type_size_x) X(Op_commutative) X(Comm_rank) X(Comm_size) \
  X(Comm_test_inter) X(Comm_group) X(Comm_remote_group) X(Group_size) X(Group_translate_ranks) \
  X(Group_free) X(Win_get_group) X(Topo_test) X(Cartdim_get) X(Cart_get) X(Cart_shift) \
  X(Graph_neighbors_count) X(Graph_neighbors) X(Dist_graph_neighbors_count) X(Dist_graph_neighbors) \
  X(File_get_position) X(File_get_byte_offset) X(Initialized) FORESIM_ABI_QUERIES(X)
// clang-format on

namespace foresim::record::FORESIM_ABI {

// NOLINTBEGIN(bugprone-macro-parentheses): the parameter is a member's name
struct Library {
#define FORESIM_MEMBER(name) decltype(&PMPI_##name) name;
  FORESIM_MPI_QUERIES(FORESIM_MEMBER)
#undef FORESIM_MEMBER
#define FORESIM_MEMBER(name) void* name;
  FORESIM_MPI_VARIABLES(FORESIM_MEMBER)
#undef FORESIM_MEMBER
};
// NOLINTEND(bugprone-macro-parentheses)

inline constinit Library library{};

// Asking about an invalid type would raise an error that is the real call's to raise.
inline Bytes size_of(MPI_Datatype type) {
  MPI_Count size = 0;
  if (type != MPI_DATATYPE_NULL && type != MPI_Datatype{}) library.Type_size_x(type, &size);
  return Bytes{static_cast<std::uint64_t>(std::max<MPI_Count>(size, 0))};
}

inline Bytes size_of(MPI_Count count, MPI_Datatype type) {
  return count > 0 ? size_of(type) * static_cast<std::uint64_t>(count) : Bytes{};
}

// The receive's own datatype may have been freed. Only the standard ABI leaves a status's layout to the
// library.
#if defined(FORESIM_STANDARD_ABI)
inline Bytes bytes_in(const MPI_Status& status) {
  MPI_Count bytes = 0;
  library.Get_count_c(&status, MPI_BYTE, &bytes);
  return Bytes{static_cast<std::uint64_t>(std::max<MPI_Count>(bytes, 0))};
}
inline bool was_cancelled(const MPI_Status& status) {
  int cancelled = 0;
  library.Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}
#elif defined(OPEN_MPI)
inline Bytes bytes_in(const MPI_Status& status) { return Bytes{status._ucount}; }
inline bool was_cancelled(const MPI_Status& status) { return status._cancelled != 0; }
#else
inline Bytes bytes_in(const MPI_Status& status) {
  const std::uint64_t high = static_cast<std::uint32_t>(status.count_hi_and_cancelled) >> 1U;
  return Bytes{high << 32U | static_cast<std::uint32_t>(status.count_lo)};
}
inline bool was_cancelled(const MPI_Status& status) { return (status.count_hi_and_cancelled & 1) != 0; }
#endif

}  // namespace foresim::record::FORESIM_ABI
