# Rscript bnlearn.R TEST DATA.csv ARCS.json: runs MMHC, writes its arcs, and prints the least CPU
# seconds of up to three runs, or of as many as two seconds allow.
library(bnlearn)
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[2], colClasses = "factor", na.strings = NULL, check.names = FALSE)
rows <- Filter(function(column) nlevels(column) > 1, rows)
seconds <- NULL
while (length(seconds) < 3 && sum(seconds) < 2) {
  took <- system.time(graph <- mmhc(
    rows,
    restrict.args = list(test = arguments[1], alpha = 0.05),
    maximize.args = list(score = "bde", iss = 1)
  ))
  seconds <- c(seconds, took[["user.self"]] + took[["sys.self"]])
}
jsonlite::write_json(unname(arcs(graph)), arguments[3])
cat(min(seconds))
