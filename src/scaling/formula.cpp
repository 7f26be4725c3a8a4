#include "scaling/formula.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <muParser.h>

#include <cmath>

#include "errors/input_error.hpp"

namespace foresim::scaling {
namespace {

// Formulas are copied from slides and from Python.
std::string in_ascii(const std::string& typed) {
  return std::string(absl::StripAsciiWhitespace(absl::StrReplaceAll(typed, {{"**", "^"},
                                                                            {"·", "*"},
                                                                            {"⋅", "*"},
                                                                            {"×", "*"},
                                                                            {"−", "-"},
                                                                            {"–", "-"},
                                                                            {"²", "^2"},
                                                                            {"³", "^3"},
                                                                            {"₂", "2"},
                                                                            {"√p", "sqrt(p)"},
                                                                            {"√n", "sqrt(n)"},
                                                                            {"√", "sqrt"},
                                                                            {"\u00a0", " "},
                                                                            {"\t", " "},
                                                                            {"\r", " "},
                                                                            {"\n", " "}})));
}

// muParser wants a function's parenthesis right after its name.
std::string without_space_before_parentheses(std::string text) {
  while (absl::StrReplaceAll({{" (", "("}}, &text) > 0) continue;
  return text;
}

std::string mend_for(const mu::ParserError& error, const std::string& text) {
  if (text.find("log(") != std::string::npos)
    return R"(; "log" could have any base, so write log2, log10 or ln)";
  switch (error.GetCode()) {
    case mu::ecUNEXPECTED_PARENS:
    case mu::ecUNEXPECTED_VAR:
    case mu::ecUNEXPECTED_VAL:
    case mu::ecUNEXPECTED_FUN:
      return "; write each product with *, and functions as log2(p), ln, sqrt, min, max, ceil or floor";
    default: return {};
  }
}

}  // namespace

struct Formula::Evaluator {
  mu::Parser parser;
  Setting setting;
  Constants constants;
};

Formula::Formula(const std::string& text) : text_(in_ascii(text)), evaluator_(std::make_unique<Evaluator>()) {
  if (absl::StrReplaceAll(text_, {{"==", ""}, {"<=", ""}, {">=", ""}, {"!=", ""}}).find('=') !=
      std::string::npos)
    throw InputError(R"(the formula "{}" has an "="; give only its right side, and constants with --let)",
                     text_);
  const std::string expression = without_space_before_parentheses(text_);
  mu::Parser& parser = evaluator_->parser;
  try {
    using Function = double (*)(double);
    parser.ClearFun();
    for (const auto& [name, function] : std::map<std::string, Function>{{"abs", std::fabs},
                                                                        {"ceil", std::ceil},
                                                                        {"floor", std::floor},
                                                                        {"sqrt", std::sqrt},
                                                                        {"cbrt", std::cbrt},
                                                                        {"exp", std::exp},
                                                                        {"ln", std::log},
                                                                        {"log2", std::log2},
                                                                        {"log10", std::log10}})
      parser.DefineFun(name, function);
    using Pair = double (*)(double, double);
    for (const auto& [name, function] :
         std::map<std::string, Pair>{{"min", std::fmin}, {"max", std::fmax}, {"pow", std::pow}})
      parser.DefineFun(name, function);
    parser.SetExpr(expression);
    for (const auto& [name, address] : parser.GetUsedVar()) names_.insert(name);
    uses_size_ = names_.erase("n") > 0;
    names_.erase("p");
    parser.DefineVar("n", &evaluator_->setting.size);
    parser.DefineVar("p", &evaluator_->setting.ranks);
    for (const std::string& name : names_) parser.DefineVar(name, &evaluator_->constants[name]);
    parser.Eval();
  } catch (const mu::ParserError& error) {
    throw InputError(R"(the formula "{}": {}{})", expression, error.GetMsg(), mend_for(error, expression));
  }
  if (parser.GetNumResults() != 1)
    throw InputError(R"(the formula "{}" has a comma outside any function; write decimals with a point)",
                     text_);
}

Formula::~Formula() = default;

double Formula::at(Setting setting, const Constants& constants) const {
  evaluator_->setting = setting;
  for (auto& [name, value] : evaluator_->constants) value = constants.at(name);
  return evaluator_->parser.Eval();
}

}  // namespace foresim::scaling
