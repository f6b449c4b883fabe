d <- read.csv("people.csv")
d$spread <- apply(d[c("x1", "x2", "x3")], 1, function(row) {
  if (any(row > 2)) NA else IQR(row) + median(row)
})
print(coef(lm(x0 ~ spread, d)))
