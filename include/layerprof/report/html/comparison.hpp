#pragma once

#include <string>
#include <vector>

#include <layerprof/api/reports.hpp>
#include <layerprof/report/charts/comparison.hpp>
#include <layerprof/report/writers/html.hpp>

namespace layerprof {

inline std::string format_html(const Comparison& comparison) {
  std::vector<detail::report::HtmlRow> variants;
  variants.reserve(comparison.variants.size());
  const bool chosen = detail::report::why_no_choice(comparison).empty();
  for (const VariantResult& variant : comparison.variants) {
    variants.push_back({detail::report::variant_cells(comparison, variant),
                        chosen && variants.size() == comparison.recommended ? "good group" : ""});
  }
  std::vector<detail::report::HtmlRow> layers;
  layers.reserve(comparison.sensitivity.size());
  for (const LayerSensitivity& layer : comparison.sensitivity)
    layers.push_back({detail::report::sensitivity_cells(layer)});
  const auto remark = [](const std::string& text) {
    return R"(<p class="quiet">)" + detail::report::xml_text(text) + "</p>";
  };
  return detail::report::html_page(
      comparison.model,
      "Input " + format_shapes(comparison.input_shapes) + "; " +
          detail::describe(comparison.context),
      R"(<ul id="findings"><li>)" +
          detail::report::xml_text(detail::report::recommendation(comparison)) + "</li></ul>",
      {{"Variants",
        detail::report::html_table(detail::report::variant_titles(comparison), variants) +
            remark(detail::report::comparison_key(comparison)) +
            detail::report::html_notes(detail::report::comparison_notes(comparison))},
       {"Charts", detail::report::html_figures(detail::report::comparison_canvases(comparison))},
       {"Sensitivity",
        layers.empty()
            ? ""
            : remark("What " + comparison.sensitivity_of +
                     " does to the outputs when it touches only one layer.") +
                  detail::report::html_table(
                      {"Layer", ">Mean diff", ">Max diff", ">Agree", ">Cosine"}, layers)}});
}

}  // namespace layerprof
