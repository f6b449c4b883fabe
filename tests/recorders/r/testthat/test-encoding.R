test_that("JSON escapes text and leaves out what is empty", {
  expect_equal(
    to_json(list(a = "x\"\\\n", b = NULL, c = as_array(1L), d = list(1:2), e = TRUE)),
    "{\"a\":\"x\\\"\\\\\\u000a\",\"c\":[1],\"d\":[[1,2]],\"e\":true}"
  )
})

test_that("the digest of rows ignores their order, and not their pairing", {
  digest <- digest_rows(list(1:3, c("a", "b", "c")), 3L)
  expect_equal(digest_rows(list(3:1, c("c", "b", "a")), 3L), digest)
  expect_false(digest_rows(list(3:1, c("a", "b", "c")), 3L) == digest)
})

test_that("only ids that count up from a positive one are a run", {
  expect_equal(unclass(store_vector(c(7, 8, 9))), "[-7,3]")
  for (ids in list(integer(), 0:2, -1L, c(1L, 3L, 2L, 4L), c(1L, 1L, 3L), c(1L, NA, 3L))) {
    expect_false(is_run(ids))
  }
})

test_that("an answer is worked out once, also if it is NULL", {
  expect_null(recall("question", NULL))
  expect_null(recall("question", stop("worked out again")))
})
