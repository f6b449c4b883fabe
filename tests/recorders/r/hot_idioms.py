"""Hot code that leaves `z`, with a value for each plot. `d` is the table, and `n` its rows."""

# Each gives `z` the very lineage that it has when every pass is traced.
EXACT = {
    "a column by element": "d$z <- NA; for (i in 1:n) d$z[i] <- d$sun[i] * 2; z <- d$z",
    "two branches": """d$z <- NA
        for (i in 1:n) { if (d$sun[i] > 0) d$z[i] <- d$soil[i] else d$z[i] <- d$sun[i] }
        z <- d$z""",
    "cells of a table": "for (i in 1:n) d[i, 'z'] <- d[i, 'sun'] + d[i, 'soil']; z <- d$z",
    "a vector backwards": "z <- numeric(n); for (i in n:1) z[i] <- d$sun[n + 1 - i]",
    "a lag": "d$z <- NA; for (i in 2:n) d$z[i] <- d$crop[i - 1]; z <- d$z",
    "a lag within groups": """z <- rep(NA, n)
        for (i in 2:n) if (d$g[i] == d$g[i - 1]) z[i] <- d$crop[i - 1]""",
    "a row or its neighbour": """z <- numeric(n)
        for (i in 2:n) { if (d$sun[i] > 0) v <- d$soil[i] else v <- d$soil[i - 1]; z[i] <- v }""",
    "an index that changes late": """at <- c(1:110, 130:111, 131:n); z <- numeric(n)
        for (i in 1:n) z[i] <- d$sun[at[i]]""",
    "a drawn index": "z <- numeric(n); for (i in 1:n) { j <- sample(n, 1); z[i] <- d$sun[j] }",
    "a late branch": """z <- numeric(n)
        for (i in 1:n) { if (i == 77) z[i] <- d$sun[1] else z[i] <- d$sun[i] }""",
    "a late branch on a row": """z <- numeric(n)
        for (i in 1:n) { r <- d[i, ]; v <- r$sun; if (i == 77) v <- d$sun[3]; z[i] <- v }""",
    "a late side of a value": """z <- numeric(n)
        for (i in 1:n) z[i] <- if (i == 77) d$sun[1] else d$sun[i]""",
    "a late next": "z <- numeric(n); for (i in 1:n) { if (i %in% 80:82) next; z[i] <- d$sun[i] }",
    "a late break": "z <- numeric(n); for (i in 1:n) { z[i] <- d$sun[i]; if (i == 120) break }",
    "a late return": """f <- function(x) {
          out <- numeric(n); for (i in 1:n) { out[i] <- x[i]; if (i == 120) return(out) } }
        z <- f(d$sun)""",
    "a late error": """z <- numeric(n); steps <- c(as.list(1:119), "a", 121:n)
        try(for (i in 1:n) z[i] <- d$sun[i] + steps[[i]], silent = TRUE)""",
    "while": "z <- numeric(n); i <- 0; while (i < n) { i <- i + 1; z[i] <- d$sun[i] }",
    "repeat": "z <- c(); i <- 1; repeat { z <- c(z, d$sun[i]); i <- i + 1; if (i > n) break }",
    "a helper": """double <- function(t, k) if (t$sun[k] > 5) 0 else t$sun[k] * 2
        z <- numeric(n); for (i in 1:n) z[i] <- double(d, i)""",
    "a helper with a late branch": """cap <- function(x, k) if (k == 77) x / 2 else x
        z <- numeric(n); for (i in 1:n) z[i] <- cap(d$sun[i], i)""",
    "text": "z <- numeric(n); for (i in 1:n) z[i] <- nchar(paste(d$site[i], d$id[i]))",
    "a lookup by key": """d$z <- NA; keys <- d[n:1, ]
        for (i in 1:n) d$z[i] <- keys$sun[keys$id == d$id[i]]; z <- d$z""",
    "a lookup by match": """z <- numeric(n)
        for (i in 1:n) z[i] <- d[match(d$g[i], d$g), "sun"]""",
    "groups by mask": """d$z <- NA
        for (k in unique(d$g)) d$z[d$g == k] <- d$sun[d$g == k] - mean(d$sun[d$g == k])
        z <- d$z""",
    "group means": """d$z <- NA
        for (k in unique(d$g)) { rows <- which(d$g == k); d$z[rows] <- mean(d$crop[rows]) }
        z <- d$z""",
    "lags by group": """z <- numeric(n)
        for (k in unique(d$g)) { at <- which(d$g == k); z[at] <- c(NA, d$crop[at][-length(at)]) }""",
    "groups bound as they come": """out <- NULL
        for (k in unique(d$g)) { s <- d[d$g == k, ]; s$z <- s$sun / max(s$soil); out <- rbind(out, s) }
        z <- out$z""",
    "sorted groups in a list": """out <- list()
        for (k in unique(d$g)) {
          s <- subset(d, g == k); s <- s[order(s$soil), ]; s$z <- cumsum(s$sun); out[[length(out) + 1]] <- s
        }
        z <- do.call(rbind, out)$z""",
    "rows bound as they come": """out <- data.frame()
        for (i in 1:n) out <- rbind(out, data.frame(a = d$sun[i], z = d$soil[n + 1 - i]))
        z <- out$z""",
    "a growing list": "out <- list(); for (i in 1:n) out <- c(out, list(d$sun[i])); z <- unlist(out)",
    "a matrix by rows": """m <- matrix(NA, n, 2)
        for (i in 1:n) m[i, ] <- c(d$sun[i], d$soil[n + 1 - i]); z <- m[, 2]""",
    "a matrix by two loops": """x <- as.matrix(d[c("sun", "soil")]); m <- matrix(0, n, 2)
        for (i in 1:n) for (j in 1:2) m[i, j] <- x[i, j]^2; z <- m[, 2]""",
    "an iteration": """z <- d$sun; step <- 0
        while (step < 300) { z <- 0.9 * z + 0.1 * d$soil; step <- step + 1 }""",
    "sapply": "z <- sapply(1:n, function(i) { r <- d[i, ]; if (r$sun > 0) r$soil * 2 else r$sun })",
    "sapply with a constant": "z <- sapply(1:n, function(i) if (d$sun[i] > 0) d$soil[i] else 0)",
    "sapply with a late branch": """z <- sapply(1:n, function(i) {
          r <- d[i, ]; if (i == 77) return(r$sun + 1); r$sun })""",
    "vapply": "z <- vapply(n:1, function(i) d$sun[i], 0)",
    "mapply": "z <- mapply(function(i, k) d$sun[i] * k, 1:n, n:1)",
    "lapply": "z <- unlist(lapply(1:n, function(i) d$sun[i]))",
    "one of lapply's": "l <- lapply(1:n, function(i) d$sun[c(i:n, seq_len(i - 1))]); z <- l[[77]]",
    "apply": "z <- apply(as.matrix(d[c('sun', 'soil')]), 1, function(row) sum(row^2))",
    "pieces": """z <- do.call(rbind, lapply(split(d, d$g), function(s) {
          s$z <- s$sun - mean(s$sun); s }))$z""",
    "unsplit": "z <- unsplit(lapply(split(d$sun, d$g), function(x) x - mean(x)), d$g)",
    "a callback that assigns": """z <- numeric(n)
        invisible(lapply(1:n, function(i) z[i] <<- d$sun[i]))""",
    "an objective": """fit <- optim(c(0, 0), function(p) {
          total <- 0; for (i in 1:20) total <- total + (d$crop[i] - p[1] - p[2] * d$sun[i])^2; total },
          control = list(maxit = 40))
        z <- d$sun * fit$par[2]""",
    "purrr": "z <- purrr::map_dbl(1:n, function(i) d$sun[i])",
    "a lambda": "z <- purrr::map_dbl(1:n, ~ d$sun[.x])",
    "foreach": """library(foreach); z <- foreach(i = 1:n, .combine = c) %do% { v <- d$sun[i]; v * 2 }""",
    "plyr": "z <- plyr::ddply(d, 'g', function(s) { s$z <- s$sun * 2; s })$z",
    "a copy of the cell before": """z <- d$sun; z[-seq(1, n, 3)] <- NA
        for (i in 2:n) if (is.na(z[i])) z[i] <- z[i - 1]""",
    "the last of its kind": """for (i in 1:n) if (i %% 7 == 3) last <- d$sun[i]
        z <- d$soil; z[1] <- last""",
    "columns": """w <- as.data.frame(rep(d[c("sun", "soil", "id")], 20))
        for (k in names(w)) w[[k]] <- w[[k]] / sd(w[[k]]); z <- w[[35]]""",
}
