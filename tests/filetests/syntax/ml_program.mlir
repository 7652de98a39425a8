ml_program.global private mutable @state(dense<0.0> : tensor<4xf32>) : tensor<?xf32>
ml_program.global public @weights(#ml_program.extern<tensor<4xf32>>) : tensor<4xf32>
ml_program.global nested mutable @count : i32
ml_program.func private @outside(i32) -> i32
ml_program.func @step(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = ml_program.global_load @state : tensor<?xf32>
  %1 = ml_program.global_load_const @weights : tensor<4xf32>
  ml_program.global_store @state = %x : tensor<?xf32>
  ml_program.return %0 : tensor<?xf32>
}
ml_program.subgraph @graph() -> i32 {
  %0 = ml_program.token
  %1, %2 = ml_program.global_load_graph @count ordering(() -> !ml_program.token) : i32
  %3 = ml_program.global_store_graph @count = %1 ordering(%0, %2 -> !ml_program.token) : i32
  ml_program.output %1 : i32
}
