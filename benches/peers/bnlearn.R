# Rscript bnlearn.R TEST DATA.csv ARCS.json: runs MMHC, writes its arcs, and prints the least CPU
# seconds by the rule of `quickest` in harness.py.
library(bnlearn)
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[2], colClasses = "factor", na.strings = NULL, check.names = FALSE)
rows <- Filter(function(column) nlevels(column) > 1, rows)
learn <- function() {
  mmhc(
    rows,
    restrict.args = list(test = arguments[1], alpha = 0.05),
    maximize.args = list(score = "bde", iss = 1)
  )
}
graph <- learn()
seconds <- NULL
while (length(seconds) < 2 || (length(seconds) < 20 && sum(seconds) < 2)) {
  took <- system.time(learn())
  seconds <- c(seconds, took[["user.self"]] + took[["sys.self"]])
}
jsonlite::write_json(unname(arcs(graph)), arguments[3])
cat(min(seconds))
