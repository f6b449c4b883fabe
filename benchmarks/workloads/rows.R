d <- read.csv("people.csv")
d$change <- NA
for (i in 2:nrow(d)) {
  if (d[i, "region"] == d[i - 1, "region"]) d[i, "change"] <- d[i, "x1"] - d[i - 1, "x1"]
}
print(coef(lm(x0 ~ change + x2, d)))
