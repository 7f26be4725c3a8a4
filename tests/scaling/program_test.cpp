#include "scaling/program.hpp"

#include <absl/strings/str_split.h>

#include "support/refusal.hpp"

namespace foresim::scaling {
namespace {

using ::testing::HasSubstr;

Program ran(const std::string& line, trace::Rank ranks, std::set<std::string> calls = {}) {
  return {"a.fsim", ranks, absl::StrSplit(line, ' ', absl::SkipEmpty()), std::move(calls)};
}

bool is_one_program(const Program& first, const Program& second) {
  return refusal([&] {
           check_one_program(std::vector{first, second});
         }).find("--same-program") == std::string::npos;
}

TEST(OneProgram, MayDifferInItsNumbersAlone) {
  EXPECT_TRUE(is_one_program(ran("app -n 1e-05 out-2.dat", 2), ran("app -n 0.5 out-16.dat", 16)));
  EXPECT_TRUE(is_one_program(ran("cg.A.4", 4), ran("cg.A.16", 16)));
  EXPECT_FALSE(is_one_program(ran("lab1", 4), ran("lab2", 16)));
  EXPECT_FALSE(is_one_program(ran("lmp -in in.melt", 2), ran("lmp -in in.crack", 4)));
  EXPECT_FALSE(is_one_program(ran("app halo2d", 2), ran("app halo3d", 4)));
}

TEST(OneProgram, IsKnownByItsCallsWhereNoCommandIsGiven) {
  const Program stencil = ran("", 4, {"MPI_Sendrecv", "MPI_Allreduce"});
  EXPECT_TRUE(is_one_program(stencil, ran("", 8, {"MPI_Sendrecv", "MPI_Allreduce", "MPI_Barrier"})));
  EXPECT_FALSE(is_one_program(stencil, ran("", 8, {"MPI_Send", "MPI_Recv"})));
  EXPECT_TRUE(is_one_program(stencil, ran("", 1, {"MPI_Barrier"})));
}

TEST(OneProgram, HasTheOneArgumentThatVariesAsItsSize) {
  std::vector programs{ran("app 256 9 out2", 2), ran("app 512 9 out2", 2), ran("app 256 9 out4", 4)};
  EXPECT_EQ(sizes_from_arguments(programs), (std::vector<double>{256, 512, 256}));
  programs.push_back(ran("app 512 10 out4", 4));
  EXPECT_THAT(refusal([&] { sizes_from_arguments(programs); }), HasSubstr("--sizes"));
  EXPECT_EQ(sizes_from_arguments(std::vector{ran("app 256", 2), ran("app 512", 4)}), std::nullopt);
}

}  // namespace
}  // namespace foresim::scaling
