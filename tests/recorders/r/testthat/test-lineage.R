test_that("a missing position has no row", {
  expect_equal(rows_of(take_rows(new_rows(10L, 3L), c(3L, NA, 1L))), list(c(13L, 0L, 11L)))
})

test_that("columns of the same rows share a strand", {
  merged <- merge_lineages(list(new_rows(10L, 2L, "a"), new_rows(10L, 2L, "b"), new_rows(20L, 2L)))
  expect_equal(rows_of(merged), list(11:12, 21:22))
  expect_equal(merged$strands[[1L]]$columns, c("a", "b"))
})

test_that("a vector that is filled in parts keeps the ids of each", {
  half <- overwrite(NULL, 3L, c(3L, 1L), new_rows(10L, 2L, predicted = TRUE))
  expect_equal(rows_of(half), list(c(12L, 0L, 11L)))
  whole <- overwrite(half, 3L, 2L, new_rows(20L, 1L, predicted = TRUE))
  expect_equal(rows_of(whole), list(c(12L, 21L, 11L)))
})

test_that("a tag on one comparison does not spread to every TRUE", {
  tagged <- with_tag(1 == 1, new_rows(10L, 1L))
  expect_false(is.null(tag_of(tagged)))
  expect_null(tag_of(2 == 2))
})

test_that("rows are matched by all their columns, whatever their types", {
  days <- as.Date("2020-01-01") + c(0, 1, 0, 0)
  table <- list(factor(c("a", "b", "b", "a")), c(1L, NA, 2L, 1L), days)
  sought <- list(c("b", "b", "a", "c"), c(2, NA, 2, 1), days[c(1L, 2L, 1L, 1L)])
  expect_identical(match_rows(sought, table), c(3L, 2L, NA, NA))
  expect_identical(has_twin(table), c(TRUE, FALSE, FALSE, TRUE))
})
