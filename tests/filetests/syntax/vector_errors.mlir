#each = affine_map<(k) -> (k)>
func.func @unsigned_dot(%a: vector<4xui8>, %sum: ui8) -> ui8 {
  // expected-error @below {{requires integers to be signless}}
  %0 = vector.contract {indexing_maps = [#each, #each, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
    %a, %a, %sum : vector<4xui8>, vector<4xui8> into ui8
  return %0 : ui8
}
