# Loads the recorder, from its sources or from byte code that was saved for this version of R.

definitions_in <- function(folder) {
  files <- list.files(folder, "[.]R$", full.names = TRUE)
  do.call(c, lapply(files, parse, keep.source = FALSE))
}

byte_code_in <- function(folder) file.path(folder, paste0("recorder-", getRversion(), ".rds"))

# A mask or a hooked function may be saved, or sent to a worker. R would serialise the recorder with
# it, and all the data that it holds, but a namespace travels as a name. This name is that of base,
# which any R can find. A process that has a recorder puts its own in that place.
pass_for_namespace <- function(recorder) {
  spec <- c(name = "base", version = "recorder")
  recorder$.__NAMESPACE__. <- list2env(list(spec = spec), parent = emptyenv())
  find <- base::..getNamespace
  finding <- function(name, object) {
    if (identical(unname(name), unname(spec))) recorder else find(name, object)
  }
  recorder$rebind("..getNamespace", finding, baseenv())
  assign(".recorder", recorder, .AutoloadEnv)
}

load_recorder <- function(recorder, sources) {
  on.exit(pass_for_namespace(recorder))
  compiled <- Sys.getenv("REPLAUDIT_COMPILED_R")
  if (!nzchar(compiled) || !file.exists(byte_code_in(compiled))) {
    return(lapply(definitions_in(sources), eval, recorder))
  }
  saved <- readRDS(byte_code_in(compiled))
  unpack <- function(bytes) eval(unserialize(memDecompress(bytes, "gzip")), recorder)
  # A study needs few of the functions, so each is unpacked when it is first called.
  lapply(names(saved$functions), function(name) {
    delayedAssign(name, unpack(saved$functions[[name]]), assign.env = recorder)
  })
  lapply(saved$others, eval, recorder)
  recorder$observations_before_compiling <- 0
}

compile_recorder <- function(sources, target) {
  recorder <- new.env(parent = .BaseNamespaceEnv)
  definitions <- as.list(definitions_in(sources))
  lapply(definitions, eval, recorder)
  names(definitions) <- vapply(definitions, function(code) as.character(code[[2L]]), "")
  values <- lapply(definitions, `[[`, 3L)
  is_function <- vapply(values, recorder$call_name, "") == "function"
  functions <- lapply(values[is_function], function(code) {
    compiled <- compiler::compile(code, recorder, list(suppressAll = TRUE))
    memCompress(serialize(compiled, NULL, xdr = FALSE), "gzip")
  })
  saved <- list(functions = functions, others = definitions[!is_function])
  saveRDS(saved, byte_code_in(target), compress = FALSE)
}
