# Writes glmer.json: simulated tables with few rows in a group, and lme4's fits: Rscript glmer.R
# Row i is in group (i - 1) %/% rows, counted from 0, and the odd groups are treated.
library(lme4)
library(jsonlite)

one_table <- function(seed, family, groups, rows, tau, base, crossed) {
  set.seed(seed)
  group <- rep(seq_len(groups) - 1, each = rows)
  treated <- group %% 2
  link <- base + log(3) * treated + rnorm(groups, 0, tau)[group + 1]
  rater <- (seq_along(group) - 1) %% max(crossed, 1)
  if (crossed) link <- link + rnorm(crossed, 0, 0.7)[rater + 1]
  y <- if (family == "binomial") rbinom(length(link), 1, plogis(link)) else rpois(length(link), exp(link))
  # lme4 has quadrature for one grouping column only. Crossed columns get Laplace's approximation.
  fit <- if (crossed) {
    glmer(y ~ treated + (1 | group) + (1 | rater), family = family)
  } else {
    glmer(y ~ treated + (1 | group), family = family, nAGQ = 25)
  }
  list(
    y = paste(y, collapse = " "),
    tau = as.list(sqrt(unlist(VarCorr(fit)))),
    ratio = exp(fixef(fit)[["treated"]]),
    standard_error = sqrt(vcov(fit)[2, 2])
  )
}

one_case <- function(family, groups, rows, tau, base, crossed = 0) {
  tables <- lapply(1:4, one_table, family, groups, rows, tau, base, crossed)
  list(family = family, rows = rows, raters = crossed, tables = tables)
}

cases <- list(
  "two rows" = one_case("binomial", 600, 2, 2, -0.5),
  "three rows" = one_case("binomial", 600, 3, 2, -0.5),
  "ten rows" = one_case("binomial", 150, 10, 2, -0.5),
  "three rows, a small tau" = one_case("binomial", 500, 3, 1, -0.5),
  "three rows, a rare class" = one_case("binomial", 600, 3, 1.5, -3),
  "crossed" = one_case("binomial", 150, 10, 1.5, -0.5, crossed = 37),
  "rare counts" = one_case("poisson", 600, 3, 1, -2.5)
)
about <- paste("Simulated by glmer.R, in", R.version.string, "with lme4", packageVersion("lme4"))
write_json(list(about = about, cases = cases), "glmer.json", auto_unbox = TRUE, digits = 5, pretty = TRUE)
