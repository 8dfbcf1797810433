(* Records of NAME:VALUE; in which both may have any other character. *)
module Pairs =
  autoload xfm

  let lns = [ key /[^:;\/]+/ . Util.del_str ":" . store /[^;]*/ . Util.del_str ";\n" ]*
  let xfm = transform lns (incl "/w/*.pairs")
