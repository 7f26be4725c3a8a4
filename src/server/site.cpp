#include "server/site.hpp"

#include "web/bundle.hpp"

namespace foresim::server {
namespace {

constexpr const char* served_page = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Foresim</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="viewer.css">
<div id="app"><p>Opening the viewer, which needs JavaScript.</p></div>
<script src="viewer.js"></script>
)";

}  // namespace

Reply Site::answer(const Request& request) {
  const std::string_view path = request.path;
  if (path.empty()) return {served_page, "text/html; charset=utf-8"};
  if (path == "viewer.js") return {std::string(web::viewer_script()), "text/javascript; charset=utf-8"};
  if (path == "viewer.css") return {std::string(web::viewer_style()), "text/css; charset=utf-8"};
  if (constexpr std::string_view prefix = "api/query/"; path.starts_with(prefix)) {
    web::Answer found = queries_.answer(path.substr(prefix.size()), request.parameters);
    if (found.body.empty()) return text_reply(204, "");
    return {std::move(found.body), std::move(found.content_type)};
  }
  if (constexpr std::string_view prefix = "api/workbench/"; path.starts_with(prefix))
    return workbench_.answer(path.substr(prefix.size()), request);
  return text_reply(404, "There is no such page.");
}

}  // namespace foresim::server
