# Fonts of the author's machine. R's PDF and PostScript devices fail on one that they do not know.

font_stand_ins <- function() {
  skipped <- function(...) skip_all(c(...), "fonts change no result")
  list(
    extrafont = skipped("font_import", "ttf_import", "font_install", "loadfonts", "embed_fonts"),
    sysfonts = skipped("font_add", "font_add_google"),
    showtext = skipped("showtext_auto", "showtext_begin", "showtext_end"),
    hrbrthemes = skipped("import_roboto_condensed")
  )
}

watch_fonts <- function() {
  lend <- prologue(function(frame, caller) {
    if (is_given("family", frame) && length(frame$family) == 1L) lend_font(frame$family)
  })
  watch_package("grDevices", each(c("pdf", "postscript"), lend))
}

# A device measures a text before it draws it, and warns then. So the font comes in time.
lend_missing_font <- function(warning) {
  said <- conditionMessage(warning)[1L]
  if (grepl("not found in PostScript font database", said, fixed = TRUE)) {
    lend_font(sub("^[^']*'(.*)'[^']*$", "\\1", said))
    tryInvokeRestart("muffleWarning")
  }
}

lend_font <- function(family) {
  for (fonts in c(grDevices::pdfFonts, grDevices::postscriptFonts)) {
    if (is.character(family) && nzchar(family) && !family %in% names(fonts())) {
      do.call(fonts, stats::setNames(fonts("Helvetica"), family))
      intervene("Helvetica took the place of a font that is not on this machine.")
    }
  }
}
