; Factoring the sum looks cheaper, but both of its products are needed anyway.
; Try: warpsat opt examples/shared_products.sexp --enable reassociation --extractor ilp --emit sexpr
(warpsat 1)

(kernel @shared_products ((%out ptr) (%x i64) (%y i64) (%z i64))
  (let %first (mul %x %z))
  (let %second (mul %y %z))
  (store %out (mul (add %x %y) %z))
  (store (ptradd %out 1 i64) %first)
  (store (ptradd %out 2 i64) %second))
