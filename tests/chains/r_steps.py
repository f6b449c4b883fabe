"""Row operations in base R, dplyr and tidyr, plyr and reshape2, and data.table."""

from chains.language import Dialect, Language

PRELUDE = """\
suppressPackageStartupMessages({
  library(data.table)
  library(dplyr)
  library(tidyr)
})
options(warn = -1, dplyr.summarise.inform = FALSE)
setDTthreads(1)
columns <- c("g", "k", "x", "y", "z")
seen <- function(d) data.frame(d$g, d$k, d$x, d$y %% 10000, d$z %% 10000)
report <- function(number, d) {
  cells <- .subset(d, c("y", "z"))
  complete <- complete.cases(cells)
  if (sum(complete) > 1) {
    if (fitting) lm(y ~ z, d)
    cat("chain", number, sprintf("%.3f", unlist(cells))[complete], "\\n")
    wanted <<- wanted - 1
  }
}
"""

_FROM_WIDE = "v <- rowSums(w[, -1], na.rm = TRUE); d <- {}(g = 'a', k = 1L, x = 0.5, y = v, z = v)"
_FROM_COLUMNS = "d <- data.frame(g = 'a', k = 1L, x = 0.5, y = c(s[, 1]), z = c(s[, 2]))"

BASE = {
    "filter": [
        "d <- d[d$<number> > <cut>, ]",
        "d <- d[which(d$g != '<letter>'), ]",
        "d <- subset(d, <number> <= 2)",
        "d <- na.omit(d)",
        "d <- d[complete.cases(d), columns]",
        "d <- d[-seq_len(<few>), ]",
        "d <- head(d, <many>)",
        "d <- tail(d, -<few>)",
        "d <- d[!duplicated(d[c('g', '<number>')]), ]",
        ("d <- unique(d)", "d <- d[!duplicated(seen(d)), ]"),
        ("d <- subset(d, y > 2)", "d <- subset(d, y %% <scale> > 2)"),
        "d <- as.data.frame(d); d <- d[rownames(d)[-1], ]",
    ],
    "sort": [
        "d <- d[order(d$<key>, decreasing = <FLAG>), ]",
        "d <- d[with(d, order(g, -x)), ]; rownames(d) <- NULL",
        "d <- d[rev(seq_len(nrow(d))), ]",
        ("d <- d[order(d$y), ]", "d <- d[order(d$y %% <scale>), ]"),
    ],
    "sample": [
        "d <- d[sample(nrow(d)), ]",
        "d <- d[sample(nrow(d), replace = TRUE), ]",
        "i <- sample.int(nrow(d), <few>); d <- d[-i, ]",
        "d <- d[runif(nrow(d)) < 0.7, ]",
        "folds <- sample(rep_len(1:3, nrow(d))); d <- d[folds != <few>, ]",
    ],
    "join": [
        "d <- merge(d[c('g', 'k', 'x', 'y')], e[c('<key>', 'z')], all.x = <FLAG>)",
        "d <- merge(e[c('g', 'k', 'y')], d[c('g', 'k', 'x', 'z')], all = TRUE, sort = <FLAG>)",
        "d <- merge(d, e, by = 'g', suffixes = c('', '.e')); d$z <- d$z.e; d <- d[columns]",
        "d <- merge(head(d, 4)[c('g', 'k', 'x', 'y')], e['z'])",
        "d$z <- e$z[match(d$<key>, e$<key>)]",
        "d <- d[d$k %in% e$k[1:2], ]",
    ],
    "bind": [
        "d <- rbind(d, e)",
        "d <- rbind(e[rev(columns)], d, head(d, <few>))",
        "d <- cbind(d[c('g', 'k', 'x', 'y')], z = rev(d$z))",
        "d <- data.frame(d[-1, c('g', 'k', 'x', 'y')], z = d$y[-nrow(d)])",
        "d <- do.call(rbind, lapply(1:2, function(i) d[d$k %in% i, ]))",
        "s <- NULL; for (i in c(3, 1)) s <- rbind(s, d[d$k %in% i, ]); d <- s",
    ],
    "group": [
        "d <- aggregate(cbind(y, z) ~ g + k + x, d, sum)",
        "d <- aggregate(d[c('x', 'y', 'z')], d[c('g', 'k')], sum, na.rm = TRUE)",
        "d <- do.call(rbind, lapply(split(d, d$<key>), head, <few>))",
        "d <- split(d, d$<group>)[[1]]",
        "d <- as.data.frame(d); d <- unsplit(split(d, d$<group>), d$<group>)",
        "d <- do.call(rbind, by(d, d$<group>, function(part) part[nrow(part):1, ]))",
        "d <- d[ave(d$k, d$g, FUN = seq_along) <= 2, ]",
    ],
    "reshape": [
        "d <- reshape(as.data.frame(d), direction = 'long', varying = c('y', 'z'), v.names = 'v'); "
        "d <- transform(d, y = v, z = v)[columns]",
        "d <- as.data.frame(d)[!duplicated(d[c('g', 'k')]), c('g', 'k', 'y')]; "
        "w <- reshape(d, direction = 'wide', idvar = 'g', timevar = 'k'); "
        + _FROM_WIDE.format("data.frame"),
        "s <- stack(d[c('y', 'z')]); "
        "d <- data.frame(g = d$g, k = d$k, x = d$x, y = s$values, z = s$values)",
        "d <- d[rep(seq_len(nrow(d)), each = 2), ]",
        "m <- as.matrix(d[c('k', 'x', 'y', 'z')]); m <- t(t(m)[, nrow(m):1]); "
        "d <- data.frame(g = d$g, m)",
    ],
    "series": [
        "s <- ts(d[c('k', 'x', 'y', 'z')], start = 2000, frequency = 4); "
        "d <- data.frame(g = 'a', window(s, start = c(2000, <few> + 1)))",
        "s <- cbind(ts(d$y), stats::lag(ts(d$z), -<few>)); " + _FROM_COLUMNS,
        "s <- ts.intersect(tail(ts(d$y), -1), stats::lag(ts(d$z), <few>)); " + _FROM_COLUMNS,
        "s <- embed(d$<value>, <few> + 1); " + _FROM_COLUMNS,
        "a <- array(NA, c(2, 3, 2)); for (i in 1:2) a[i, , 2] <- d$y[i + c(0, 2, 4)]; "
        "s <- t(a[, , 2]); " + _FROM_COLUMNS,
    ],
    "in place": [
        # Of one number, sample() shuffles all those up to it.
        "stopifnot(nrow(d) != 1); d$<value> <- sample(d$<value>)",
        "d[['z']] <- rev(d[['y']])",
        "d$z <- c(NA, head(d$y, -1))",
        "d[1:2, ] <- d[2:1, ]",
        "d[nrow(d) + 1, ] <- e[<few>, names(d)]",
        "d$y[1:2] <- e$y[3:4]",
        "d[d$k %in% <few>, 'y'] <- d[d$k %in% <few>, 'z']",
        "d[c('y', 'z')] <- d[nrow(d):1, c('z', 'y')]",
        "d$x[is.na(d$x)] <- 1.5",
        "d <- within(d, z <- rev(z))",
    ],
    "file": [
        "write.csv(d, 't.csv', row.names = FALSE); d <- read.csv('t.csv')",
        "write.csv(d, 't.csv'); d <- read.csv('t.csv')[columns]",
        "write.table(d, 't.txt'); d <- read.table('t.txt')",
        "saveRDS(d, 't.rds'); d <- readRDS('t.rds')",
        "d <- unserialize(serialize(d, NULL))",
        "save(d, file = 't.RData'); rm(d); load('t.RData')",
    ],
}

TIDY = {
    "filter": [
        "d <- filter(d, <number> > <cut>)",
        "d <- d %>% filter(g != '<letter>' | is.na(x))",
        "d <- drop_na(d)",
        "d <- distinct(d, g, <number>, .keep_all = TRUE)",
        ("d <- distinct(d)", "d <- d[!duplicated(seen(d)), ]"),
        "d <- slice(d, -<few>)",
        "d <- slice_tail(d, n = <many>)",
        "d <- slice_max(d, <number>, n = <many>)",
        "d <- as_tibble(d)[-1, ]",
    ],
    "sort": [
        "d <- arrange(d, <key>)",
        "d <- d |> as_tibble() |> arrange(desc(g), x)",
        ("d <- arrange(d, y)", "d <- arrange(d, y %% <scale>)"),
    ],
    "sample": [
        "d <- slice_sample(d, prop = 1, replace = <FLAG>)",
        "d <- sample_n(d, <many>, replace = TRUE)",
        "d <- d %>% group_by(<group>) %>% sample_frac(0.7) %>% ungroup()",
    ],
    "join": [
        "d <- <verb>_join(select(d, -z), e[c('<key>', 'z')], by = '<key>')",
        "d <- <verb>_join(e[c('g', 'k', 'y')], select(d, -y), by = c('g', 'k'))",
        "d <- left_join(d, e, by = 'g', suffix = c('', '.e')) %>% select(g, k, x, y, z = z.e)",
        "d <- semi_join(d, e, by = '<key>')",
        "d <- anti_join(d, e, by = c('g', 'k'))",
        "d <- cross_join(head(select(d, -z), 4), e['z'])",
    ],
    "bind": [
        "d <- bind_rows(d, e)",
        "d <- bind_rows(list(e[c('y', 'k', 'g')], d, head(d, <few>)))",
        "d <- bind_cols(select(d, -z), d[nrow(d):1, 'z', drop = FALSE])",
        "d <- union_all(d, e)",
    ],
    "group": [
        "d <- d %>% group_by(g, k, x) %>% "
        "summarise(y = sum(y, na.rm = TRUE), z = sum(z, na.rm = TRUE), .groups = 'drop')",
        "d <- summarise(d, across(c(x, y, z), ~ sum(.x, na.rm = TRUE)), .by = c(k, g))",
        "d <- d %>% group_by(<key>) %>% slice_head(n = <few>) %>% ungroup()",
        "d <- filter(d, n() > 2, .by = <key>)",
        "d <- d %>% group_by(<group>) %>% mutate(z = lag(y)) %>% ungroup()",
        "d <- d %>% group_by(<group>) %>% group_split() %>% bind_rows()",
    ],
    "reshape": [
        "d <- pivot_longer(d, c(y, z), values_drop_na = <FLAG>) %>% "
        "transmute(g, k, x, y = value, z = value)",
        "d <- gather(d, 'name', 'y', y, z, na.rm = <FLAG>); d$z <- d$y; d <- d[columns]",
        "w <- pivot_wider(distinct(d, g, k, .keep_all = TRUE), id_cols = g, names_from = k, "
        "values_from = y); " + _FROM_WIDE.format("tibble"),
        "w <- spread(distinct(d, g, k, .keep_all = TRUE)[c('g', 'k', 'y')], k, y); "
        + _FROM_WIDE.format("tibble"),
        "d <- unnest(nest(d, data = -<group>), data)",
        "d <- uncount(d, 2)",
        "d <- complete(d, g, k)",
    ],
    "in place": [
        # Of a single number, sample() would shuffle all that are below it.
        "stopifnot(nrow(d) > 1); d <- mutate(d, <value> = sample(<value>))",
        "d <- mutate(d, z = lead(y, <few>))",
        "d <- mutate(d, y = rev(y), .by = <group>)",
        "d <- rename(d, y = z, z = y)",
        "d <- replace_na(d, list(x = 2))",
        "d <- fill(d, x)",
        "d <- as_tibble(d); d[1:2, ] <- d[2:1, ]",
    ],
}

DATA_TABLE = {
    "filter": [
        "d <- d[<number> >= <cut>]",
        "d <- d[g != '<letter>', .(g, k, x, y, z)]",
        "d <- d[-<few>]",
        "d <- na.omit(d)",
        "d <- na.omit(d, cols = 'x')",
        "d <- unique(d, by = c('g', '<number>'), fromLast = <FLAG>)",
        ("d <- unique(d)", "d <- d[!duplicated(seen(d))]"),
        "d <- head(d, <many>)",
        "d <- subset(d, k != <few>)",
        "d <- d[k == <few>]",
    ],
    "sort": [
        "d <- d[order(-<number>, g)]",
        "setorder(d, <key>)",
        "setorderv(d, c('g', 'x'), c(-1, 1), na.last = <FLAG>)",
        "setkey(d, <key>)",
    ],
    "sample": [
        "d <- d[sample(.N)]",
        "d <- d[sample(.N, <many>, replace = TRUE)]",
        "d <- d[, .SD[sample(.N, 2, replace = TRUE)], by = <group>]",
    ],
    "join": [
        "d <- merge(d[, !'z'], as.data.table(e)[, .(<key>, z)], by = '<key>', all = <FLAG>, "
        "allow.cartesian = TRUE)",
        "s <- as.data.table(e)[, .(<key>, z)]; "
        "d <- s[d[, !'z'], on = '<key>', allow.cartesian = TRUE]",
        "s <- as.data.table(e)[, .(g, y)]; "
        "d <- d[, !'y'][s, on = 'g', nomatch = NULL, allow.cartesian = TRUE]",
        "d[as.data.table(e), z := i.z, on = '<group>']",
        "d <- d[!as.data.table(e), on = c('g', 'k')]",
        "setkey(d, g); d <- d[c('<letter>', 'a')]",
    ],
    "bind": [
        "d <- rbind(d, e)",
        "d <- rbindlist(list(e[c('y', 'k', 'g')], d), fill = TRUE)",
        "d <- cbind(d[, !'z'], d[.N:1, .(z)])",
        "d <- rbindlist(split(d, by = '<group>'))",
    ],
    "group": [
        "d <- d[, .(y = sum(y, na.rm = TRUE), z = sum(z, na.rm = TRUE)), by = .(g, k, x)]",
        "d <- d[k > 1, lapply(.SD, sum, na.rm = TRUE), keyby = .(g, k)]",
        "d <- d[, head(.SD, <few>), by = <key>]",
        "d <- d[, .SD[.N], by = <group>]",
        "d <- d[d[, .I[1], by = <key>]$V1]",
        "d[, z := shift(y), by = <group>]",
        "d[k > 1, y := rev(y), by = g]",
    ],
    "reshape": [
        "d <- melt(d, c('g', 'k', 'x'), c('y', 'z'), na.rm = <FLAG>); "
        "d <- d[, .(g, k, x, y = value, z = value)]",
        "w <- dcast(d, g ~ k, sum, na.rm = TRUE, value.var = 'y'); "
        + _FROM_WIDE.format("data.table"),
        "d <- d[rep(seq_len(.N), 2)]",
    ],
    "in place": [
        "stopifnot(nrow(d) > 1); d[, <value> := sample(<value>)]",
        "d[, z := shift(y, <few>, type = 'lead')]",
        "d[k == <few>, y := z]",
        "d[, c('y', 'z') := .(rev(z), y)]",
        "d[1:2, 'y'] <- e$y[3:4]",
        "set(d, 1:2, 'y', e$y[3:4])",
        "d[is.na(x), x := 1.5]",
        "setnames(d, c('y', 'z'), c('z', 'y'))",
        "setcolorder(d, rev(columns))",
    ],
    "file": [
        "fwrite(d, 't.csv'); d <- fread('t.csv', integer64 = 'double')",
        "saveRDS(d, 't.rds'); d <- setDT(readRDS('t.rds'))",
    ],
}

PLYR = {
    "filter": [
        "d <- plyr::ddply(d, '<key>', subset, seq_along(k) <= <few>)",
        "d <- plyr::ddply(d, '<group>', function(part) part[nrow(part), ])",
    ],
    "sort": [
        "d <- plyr::arrange(d, <key>, plyr::desc(x))",
        "d <- plyr::ddply(d, c('k', 'g'))",
    ],
    "join": [
        "d <- plyr::join(d[c('g', 'k', 'x', 'y')], e[c('<key>', 'z')], match = 'first')",
        "d <- plyr::join(d[c('g', 'k', 'x', 'y')], e[c('g', 'z')], 'g', type = 'inner')",
        "d <- plyr::join(e[c('g', 'k', 'y')], d[c('g', 'k', 'x', 'z')], c('g', 'k'), 'full')",
    ],
    "bind": [
        "d <- plyr::rbind.fill(e[c('z', 'g', 'k', 'y')], d)[columns]",
        "d <- plyr::ldply(c(3, 1), function(i) d[d$k %in% i, ])",
    ],
    "group": [
        "d <- plyr::ddply(d, c('g', 'k'), plyr::summarise, x = x[1], y = sum(y), z = sum(z))",
        "d <- plyr::ddply(d, c('g', 'k'), function(p) c(x = 0.5, y = sum(p$z), z = sum(p$y)))",
        "d <- plyr::ldply(plyr::dlply(d, '<group>', head, <few>))[columns]",
    ],
    "reshape": [
        "d <- reshape2::melt(d, c('g', 'k', 'x'), c('y', 'z'), na.rm = <FLAG>); "
        "d <- plyr::mutate(d, y = value, z = value)[columns]",
        "w <- reshape2::dcast(d, g ~ k, sum, na.rm = TRUE, value.var = 'y'); "
        + _FROM_WIDE.format("data.frame"),
    ],
    "in place": [
        "d <- plyr::ddply(d, '<group>', transform, z = rev(y))",
        "d <- plyr::ddply(d, '<group>', plyr::mutate, y = c(NA, z[-length(z)]))",
        "d <- plyr::rename(d, c(y = 'z', z = 'y'))[columns]",
    ],
    "file": BASE["file"],
}

R = Language(
    script="chains.R",
    prelude=PRELUDE,
    read="{name} <- read.csv('{name}.csv')",
    start="set.seed({seed}); d <- d{pair}; e <- e{pair}",
    dialects=(
        Dialect(BASE, weight=2),
        Dialect(TIDY),
        Dialect(PLYR),
        Dialect(DATA_TABLE, enter="d <- as.data.table(d)", leave="d <- as.data.frame(d)"),
    ),
    attempt="if (wanted) try({{\n{body}\n}}, silent = TRUE)",
    function="chain <- function() {{\n{body}\n}}\nchain()",
)
