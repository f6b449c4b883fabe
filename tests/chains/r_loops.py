"""Row loops, apply calls, loops over groups and grouped verbs in R, which are let go at once.

A step is put together from parts: an order, an index, a way to read and to write, and a twist
that few passes show. `rare` marks some late rows.
"""

from dataclasses import replace

from chains.language import Dialect
from chains.r_steps import BASE, R
from chains.tables import LONG, RARE

_OPENING = (
    f"n <- nrow(d); rare <- d$x %in% {RARE}; v <- d$y; m <- cbind(d$y, d$z); "
    "last <- NA; near <- seq_len(n); near[n - 9] <- 4L; cell <- function(t, r) t$y[r]"
)
_AS_TABLE = "d <- data.frame(g = 'a', k = 1L, x = 0.5, y = out, z = out)"

PARTS = {
    "order": [
        *["1:n", "seq_len(nrow(d))", "seq_along(v)", "3:(n - 2)"] * 3,
        *["(n - 2):3", "sample(3:(n - 2))", "seq(3, n - 2, by = 2)", "which(d$k > 1)"],
        *["c(3:(n - 2), 30:35)", "near"],
    ],
    "all": ["1:n", "seq_len(nrow(d))", "n:1", "sample(n)", "near"],
    "at": [
        *["i"] * 12,
        *["i - 1", "i - 1", "i + 2", "max(i - 1, 1)", "min(i, n - 9)", "n + 1 - i", "near[i]"],
        *["if (i == n - 7) 1 else i", "i - rare[i]", "i - (i %% 53 == 0)", "match(d$g[i], d$g)"],
        f"i - (d$x[i] %in% {RARE})",
    ],
    "read": [
        *["d$y[<at>]"] * 3,
        *["d[<at>, 'y']", "d[['y']][<at>]", "d[<at>, ]$y", "v[<at>]", "v[[<at>]]", "m[<at>, 1]"],
        *["d$z[<at>]", "with(d, y[<at>])", "cell(d, <at>)"],
    ],
    "given": [
        *["<read>"] * 6,
        "if (d$k[i] > 1) <read> else d$z[i]",
        "if (rare[i]) d$y[2] else <read>",
        f"if (d$x[i] %in% {RARE}) d$y[i - 1] else <read>",
        "if (i == n - 6) e$y[3] else <read>",
        "if (rare[i]) NA else <read>",
        "switch(1 + rare[i], <read>, d$y[n])",
        "(<read>) * 1",
    ],
    "before": [
        *[""] * 9,
        *["if (i == n - 11) next", "if (rare[i]) next", "if (d$k[i] == 2) next"],
        *["if (i == n - 13) break", "if (rare[i]) break", "if (rare[i]) i <- i - 1"],
        *["if (i == n - 8) d$y <- rev(d$y)", "if (rare[i]) v <- rev(v)"],
        "if (i == n - 8) d <- d[n:1, ]",
    ],
    "after": [
        *[""] * 7,
        *["if (rare[i]) d$z[i] <- d$y[1]", "if (i == n - 5) d$z[2] <- e$y[3]"],
        "if (rare[i]) d[i, ] <- d[5, ]",
    ],
    "shift": ["lag", "lead"],
    "end": ["first", "last"],
    "empty": ["numeric(n)", "rep(NA, n)", "d$z", "c()"],
    "apply": ["sapply", "purrr::map_dbl", "(function(x, f) vapply(x, f, 0))"],
    "groups": ["unique(d$g)", "sort(unique(d$g))", "rev(unique(d$g))", "unique(d$g)[-30]"],
    "within": [
        *["own"] * 3,
        *["rev(own)", "c(NA, head(own, -1))", "rep(own[1], length(own))"],
        "if (length(own) == 7) rev(own) else own",
    ],
    "rows": [
        *["p", "p", "head(p, 2)", "p[nrow(p), ]", "p[order(p$k), ]", "p[p$k > 1, ]"],
        *["if (nrow(p) == 7) p[7:1, ] else p", f"if (any(p$x %in% {RARE})) d[1:2, ] else p"],
        f"if (any(p$x %in% {RARE})) transform(p, z = rev(y)) else p",
    ],
}

LOOPS = {
    "fill": [
        "for (i in <order>) {; <before>; d$z[i] <- <given>; <after>; }",
        "for (i in <order>) {; <before>; d[i, 'z'] <- <given>; <after>; }",
        "for (i in <order>) {; <before>; d$z[<at>] <- v[i]; }",
        "for (i in <order>) {; <before>; m[i, 2] <- <given>; }; d$z <- m[, 2]",
        "out <- <empty>; for (i in <order>) {; <before>; out[i] <- <given>; }; d$z <- out[1:n]",
        "for (i in <order>) {; j <- <at>; <before>; s <- d[j, ]; d$z[i] <- s$y; <after>; }",
        "i <- 2; while (i < n - 2) {; i <- i + 1; if (rare[i]) i <- i + 1; d$z[i] <- <given>; }",
        "for (i in <order>) for (name in c('z', 'y')) d[i, name] <- d[<at>, name]",
    ],
    "append": [
        "out <- c(); for (i in <order>) {; <before>; out <- c(out, <given>); }; " + _AS_TABLE,
        "out <- list(); for (i in <order>) {; <before>; out[[length(out) + 1]] <- <given>; }; "
        "out <- unlist(out); " + _AS_TABLE,
        "s <- list(); for (i in <order>) {; <before>; s[[i]] <- d[<at>, ]; }; "
        "d <- do.call(rbind, s)",
        "out <- c(); for (each in d$y) out <- c(out, each); d$z <- out",
        "out <- numeric(n); j <- 0; for (i in <order>) {; <before>; j <- j + 1; "
        "out[j] <- <given>; }; " + _AS_TABLE,
    ],
    "state": [
        "for (i in <order>) {; <before>; d$z[i] <- last; last <- <read>; }",
        "for (i in <order>) {; if (!rare[i]) last <- <read>; d$z[i] <- last; }",
        "j <- 0; for (i in 1:n) {; j <- j + !rare[i]; d$z[i] <- d$y[j]; }",
        "for (i in <order>) if (rare[i]) {; s <- d$y[i]; d$y[i] <- d$y[3]; d$y[3] <- s; }",
        "for (i in <order>) if (d$k[i] == 2) last <- <read>; d$z[1] <- last",
    ],
    "apply": [
        "d$z <- <apply>(<all>, function(i) <given>)",
        "out <- <apply>(<order>, function(i) <given>); " + _AS_TABLE,
        "d$z <- unlist(lapply(<all>, function(i) {; if (rare[i]) return(v[1]); <read>; }))",
        "d$z <- <apply>(d$y, function(each) each)",
        "d$z <- mapply(function(a, b, r) if (r) b else a, d$y, rev(d$z), rare)",
        "d$z <- unlist(Map(function(a, i) if (rare[i]) <read> else a, d$y, 1:n))",
        "d$z <- apply(d[c('k', 'y', 'z')], 1, function(r) if (r['k'] > 1) r['y'] else r['z'])",
        f"d$z <- apply(d[c('x', 'y')], 1, function(r) if (r[1] %in% {RARE}) v[1] else r[2])",
        "d$z <- sapply(<all>, function(i) {; s <- last; last <<- <read>; s; })",
        "invisible(lapply(<order>, function(i) d$z[i] <<- <given>))",
        "d <- do.call(rbind, lapply(<order>, function(i) d[<at>, ]))",
    ],
    "groups": [
        "for (key in <groups>) {; at <- d$g == key; own <- d$y[at]; d$z[at] <- <within>; }",
        "for (at in split(1:n, d$g)) {; own <- v[at]; d[at, 'z'] <- <within>; }",
        "s <- NULL; for (key in <groups>) {; p <- d[d$g == key, ]; s <- rbind(s, <rows>); }; "
        "d <- s",
        "s <- list(); for (key in <groups>) {; p <- subset(d, g == key); s[[key]] <- <rows>; }; "
        "d <- bind_rows(s)",
        "d <- do.call(rbind, lapply(split(d, d$g), function(p) <rows>))",
        "d <- do.call(rbind, by(d, d$g, function(p) <rows>))",
        "d$z <- ave(d$y, d$g, FUN = function(own) <within>)",
        "d$z <- unsplit(lapply(split(d$y, d$g), function(own) <within>), d$g)",
    ],
    "verbs": [
        "d <- d %>% group_by(g) %>% mutate(own = y, z = <within>) %>% ungroup()",
        "d <- d %>% group_by(g) %>% mutate(z = <shift>(y)) %>% ungroup()",
        "d <- mutate(d, z = <shift>(y, order_by = k), .by = g)",
        "d <- d %>% group_by(g) %>% mutate(z = <end>(y)) %>% ungroup()",
        "d <- d %>% group_by(g) %>% mutate(z = y[which.max(k)]) %>% ungroup()",
        "d <- d %>% group_by(g) %>% filter(k == max(k) | n() == 7) %>% ungroup()",
        "d <- d %>% group_by(g, k) %>% summarise(x = 0.5, y = sum(y), z = sum(z)) %>% ungroup()",
        "d <- d %>% group_by(g) %>% group_modify(function(p, key) p[nrow(p):1, ]) %>% ungroup()",
        "d <- d %>% group_by(g) %>% do({; p <- as.data.frame(.); <rows>; }) %>% ungroup()",
        "d <- d %>% mutate(i = 1:n) %>% rowwise() %>% mutate(z = v[<at>]) %>% ungroup()",
        "d <- as.data.table(d)[, own := y][, z := <within>, by = g]",
        "d <- as.data.table(d)[, z := shift(y, <few>), by = g]",
        "d <- as.data.table(d)[, .SD[if (.N == 7) 2 else 1], by = g]",
        "d <- plyr::ddply(d, 'g', function(p) <rows>)",
    ],
}


R_LOOPS = replace(
    R,
    dialects=(
        Dialect(
            {
                kind: [f"{_OPENING}; {step}; d <- as.data.frame(d)[columns]" for step in steps]
                for kind, steps in LOOPS.items()
            },
            weight=6,
        ),
        Dialect({kind: BASE[kind] for kind in ("sort", "sample")}),
    ),
    parts=PARTS,
    lengths=(1, 2),
    tables=LONG,
)
