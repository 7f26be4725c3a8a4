// The viewer's script and style sheet, which the build bundles from viewer/ into the program.
#pragma once

#include <string_view>

namespace foresim::web {

// How every report opens.
inline constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Foresim report</title>
<link rel="icon" href="data:,">
<div id="app"><p>Opening the report, which needs JavaScript.</p></div>
)";

std::string_view viewer_script();
std::string_view viewer_style();

}  // namespace foresim::web
