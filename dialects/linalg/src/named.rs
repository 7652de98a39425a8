//! The named ops: a table with a row of indexing maps and a body for each.

use tenure_ir::{Builder, Module, Op, OpType, Result, Type, Value, Values, ensure};

use crate::body::Body::{self, Apply, Copy, MultiplyAdd, Pool, QuantizedMultiplyAdd, Random};
use crate::function::Cast::{self, Signed, Unsigned};
use crate::function::Function::{self, Add, MaxSigned, MaxUnsigned, MinSigned, MinUnsigned};
use crate::generic::structured_state;
use crate::indexing::Indexing::{Fixed, Pointwise};
use crate::indexing::{IndexFormula, maps_attr};
use crate::structured::{INIT, INPUT, Structure};
use crate::{ElementwiseOp, Structured, body, syntax, verify};

/// Declares the ops of the table. Those after `@elementwise` apply one [`Function`], and those after `@windows`
/// have strides and dilations.
macro_rules! table {
    (
        $($type:ident = $name:literal $({ $($properties:tt)* })?: $indexing:expr, $body:expr $(, $verify:expr)?;)*
        @elementwise
        $($elementwise_type:ident = $elementwise_name:literal: $function:ident;)*
        @windows
        $($window_type:ident = $window_name:literal: $formula:literal, $window_body:expr;)*
    ) => {
        table! { @declare
            $($type $name { $($($properties)*)? } $indexing, $body, [$($verify,)? verify::verify_structured][0];)*
            $($elementwise_type $elementwise_name {}
                Pointwise, Apply(Function::$function), verify::verify_structured, replace_with_elementwise;)*
            $($window_type $window_name { strides: Option<AnyAttr>, dilations: Option<AnyAttr> }
                Fixed(IndexFormula($formula)), $window_body, verify_windows;)*
        }
    };
    (@declare $($type:ident $name:literal { $($properties:tt)* } $indexing:expr, $body:expr,
        $verify:expr $(, $replace:expr)?;)*) => {
        tenure_ir::ops! {$(
            #[doc = concat!("`", $name, "`, whose maps and body [`Structured`](crate::Structured) gives.")]
            $type = $name {
                operands { inputs: Many = INPUT, outputs: Many = INIT }
                results { result_tensors: Many = RANKED_TENSOR }
                properties { $($properties)* }
                regions { body: OneBlock }
                traits: RECURSIVE_EFFECTS,
                format: "@named",
                directives: &[syntax::NAMED],
                generic_if: body::has_custom_body,
                $(replaced_in_24: $replace,)?
                extensions: &[&Structure { indexing: $indexing, body: $body }],
                verify: $verify,
            }
        )*}
    };
}

table! {
    CopyOp = "linalg.copy" { cast: Option<Cast> }: Pointwise, Copy;
    FillOp = "linalg.fill": Pointwise, Copy, verify_fill;

    DotOp = "linalg.dot": Fixed(IndexFormula("k: k,k,")), MultiplyAdd;
    MatvecOp = "linalg.matvec": Fixed(IndexFormula("mk: mk,k,m")), MultiplyAdd;
    VecmatOp = "linalg.vecmat": Fixed(IndexFormula("nk: k,kn,n")), MultiplyAdd;
    BatchMatvecOp = "linalg.batch_matvec": Fixed(IndexFormula("bmk: bmk,bk,bm")), MultiplyAdd;
    BatchVecmatOp = "linalg.batch_vecmat": Fixed(IndexFormula("bnk: bk,bkn,bn")), MultiplyAdd;
    Mmt4DOp = "linalg.mmt4d": Fixed(IndexFormula("mnkijl: mkil,nkjl,mnij")), MultiplyAdd;
    BatchMmt4DOp = "linalg.batch_mmt4d": Fixed(IndexFormula("bmnkijl: bmkil,bnkjl,bmnij")), MultiplyAdd;
    QuantizedMatmulOp = "linalg.quantized_matmul": Fixed(IndexFormula("mnk: mk,kn,,,mn")), QuantizedMultiplyAdd;
    QuantizedBatchMatmulOp = "linalg.quantized_batch_matmul": Fixed(IndexFormula("bmnk: bmk,bkn,,,bmn")), QuantizedMultiplyAdd;
    Conv1DOp = "linalg.conv_1d": Fixed(IndexFormula("xw: W,w,x")), MultiplyAdd;
    Conv2DOp = "linalg.conv_2d": Fixed(IndexFormula("yxhw: HW,hw,yx")), MultiplyAdd;
    Conv3DOp = "linalg.conv_3d": Fixed(IndexFormula("zyxdhw: DHW,dhw,zyx")), MultiplyAdd;
    FillRng2DOp = "linalg.fill_rng_2d": Fixed(IndexFormula("mn: ,,,mn")), Random;

    @elementwise
    ExpOp = "linalg.exp": Exp;
    LogOp = "linalg.log": Log;
    AbsOp = "linalg.abs": Abs;
    CeilOp = "linalg.ceil": Ceil;
    FloorOp = "linalg.floor": Floor;
    NegFOp = "linalg.negf": NegF;
    ReciprocalOp = "linalg.reciprocal": Reciprocal;
    RoundOp = "linalg.round": Round;
    SqrtOp = "linalg.sqrt": Sqrt;
    RsqrtOp = "linalg.rsqrt": Rsqrt;
    SquareOp = "linalg.square": Square;
    TanhOp = "linalg.tanh": Tanh;
    ErfOp = "linalg.erf": Erf;
    AddOp = "linalg.add": Add;
    SubOp = "linalg.sub": Sub;
    MulOp = "linalg.mul": Mul;
    DivOp = "linalg.div": Div;
    DivUnsignedOp = "linalg.div_unsigned": DivUnsigned;
    MaxOp = "linalg.max": MaxSigned;
    MinOp = "linalg.min": MinSigned;
    PowFOp = "linalg.powf": PowF;
    SelectOp = "linalg.select": Select;

    @windows
    Conv1DNwcWcfOp = "linalg.conv_1d_nwc_wcf": "nxfwc: nWc,wcf,nxf", MultiplyAdd;
    Conv1DNcwFcwOp = "linalg.conv_1d_ncw_fcw": "nfxcw: ncW,fcw,nfx", MultiplyAdd;
    Conv2DNhwcHwcfOp = "linalg.conv_2d_nhwc_hwcf": "nyxfhwc: nHWc,hwcf,nyxf", MultiplyAdd;
    Conv2DNhwcHwcfQOp = "linalg.conv_2d_nhwc_hwcf_q": "nyxfhwc: nHWc,hwcf,,,nyxf", QuantizedMultiplyAdd;
    Conv2DNhwcFhwcOp = "linalg.conv_2d_nhwc_fhwc": "nyxfhwc: nHWc,fhwc,nyxf", MultiplyAdd;
    Conv2DNhwcFhwcQOp = "linalg.conv_2d_nhwc_fhwc_q": "nyxfhwc: nHWc,fhwc,,,nyxf", QuantizedMultiplyAdd;
    Conv2DNchwFchwOp = "linalg.conv_2d_nchw_fchw": "nfyxchw: ncHW,fchw,nfyx", MultiplyAdd;
    Conv2DNchwFchwQOp = "linalg.conv_2d_nchw_fchw_q": "nfyxchw: ncHW,fchw,,,nfyx", QuantizedMultiplyAdd;
    Conv2DNgchwFgchwOp = "linalg.conv_2d_ngchw_fgchw": "ngfyxchw: ngcHW,fgchw,ngfyx", MultiplyAdd;
    Conv2DNgchwGfchwOp = "linalg.conv_2d_ngchw_gfchw": "ngfyxchw: ngcHW,gfchw,ngfyx", MultiplyAdd;
    Conv2DNgchwGfchwQOp = "linalg.conv_2d_ngchw_gfchw_q": "ngfyxchw: ngcHW,gfchw,,,ngfyx", QuantizedMultiplyAdd;
    Conv2DNhwgcGfhwcOp = "linalg.conv_2d_nhwgc_gfhwc": "nyxgfhwc: nHWgc,gfhwc,nyxgf", MultiplyAdd;
    Conv2DNhwgcGfhwcQOp = "linalg.conv_2d_nhwgc_gfhwc_q": "nyxgfhwc: nHWgc,gfhwc,,,nyxgf", QuantizedMultiplyAdd;
    Conv3DNdhwcDhwcfOp = "linalg.conv_3d_ndhwc_dhwcf": "nzyxfdhwc: nDHWc,dhwcf,nzyxf", MultiplyAdd;
    Conv3DNdhwcDhwcfQOp = "linalg.conv_3d_ndhwc_dhwcf_q": "nzyxfdhwc: nDHWc,dhwcf,,,nzyxf", QuantizedMultiplyAdd;
    Conv3DNcdhwFcdhwOp = "linalg.conv_3d_ncdhw_fcdhw": "nfzyxcdhw: ncDHW,fcdhw,nfzyx", MultiplyAdd;

    DepthwiseConv1DNwcWcOp = "linalg.depthwise_conv_1d_nwc_wc": "nxcw: nWc,wc,nxc", MultiplyAdd;
    DepthwiseConv1DNcwCwOp = "linalg.depthwise_conv_1d_ncw_cw": "nxcw: ncW,cw,ncx", MultiplyAdd;
    DepthwiseConv1DNwcWcmOp = "linalg.depthwise_conv_1d_nwc_wcm": "nxcmw: nWc,wcm,nxcm", MultiplyAdd;
    DepthwiseConv2DNhwcHwcOp = "linalg.depthwise_conv_2d_nhwc_hwc": "nyxchw: nHWc,hwc,nyxc", MultiplyAdd;
    DepthwiseConv2DNhwcHwcQOp = "linalg.depthwise_conv_2d_nhwc_hwc_q": "nyxchw: nHWc,hwc,,,nyxc", QuantizedMultiplyAdd;
    DepthwiseConv2DNchwChwOp = "linalg.depthwise_conv_2d_nchw_chw": "nyxchw: ncHW,chw,ncyx", MultiplyAdd;
    DepthwiseConv2DNhwcHwcmOp = "linalg.depthwise_conv_2d_nhwc_hwcm": "nyxcmhw: nHWc,hwcm,nyxcm", MultiplyAdd;
    DepthwiseConv2DNhwcHwcmQOp = "linalg.depthwise_conv_2d_nhwc_hwcm_q": "nyxcmhw: nHWc,hwcm,,,nyxcm", QuantizedMultiplyAdd;
    DepthwiseConv3DNdhwcDhwcOp = "linalg.depthwise_conv_3d_ndhwc_dhwc": "nzyxdhwc: nDHWc,dhwc,nzyxc", MultiplyAdd;
    DepthwiseConv3DNcdhwCdhwOp = "linalg.depthwise_conv_3d_ncdhw_cdhw": "nzyxdhwc: ncDHW,cdhw,nczyx", MultiplyAdd;
    DepthwiseConv3DNdhwcDhwcmOp = "linalg.depthwise_conv_3d_ndhwc_dhwcm": "nzyxmdhwc: nDHWc,dhwcm,nzyxcm", MultiplyAdd;

    PoolingNwcSumOp = "linalg.pooling_nwc_sum": "nxcw: nWc,w,nxc", Pool(Add, Signed);
    PoolingNwcMaxOp = "linalg.pooling_nwc_max": "nxcw: nWc,w,nxc", Pool(MaxSigned, Signed);
    PoolingNwcMaxUnsignedOp = "linalg.pooling_nwc_max_unsigned": "nxcw: nWc,w,nxc", Pool(MaxUnsigned, Unsigned);
    PoolingNwcMinOp = "linalg.pooling_nwc_min": "nxcw: nWc,w,nxc", Pool(MinSigned, Signed);
    PoolingNwcMinUnsignedOp = "linalg.pooling_nwc_min_unsigned": "nxcw: nWc,w,nxc", Pool(MinUnsigned, Unsigned);
    PoolingNcwSumOp = "linalg.pooling_ncw_sum": "ncxw: ncW,w,ncx", Pool(Add, Signed);
    PoolingNcwMaxOp = "linalg.pooling_ncw_max": "ncxw: ncW,w,ncx", Pool(MaxSigned, Signed);
    PoolingNhwcSumOp = "linalg.pooling_nhwc_sum": "nyxchw: nHWc,hw,nyxc", Pool(Add, Signed);
    PoolingNhwcMaxOp = "linalg.pooling_nhwc_max": "nyxchw: nHWc,hw,nyxc", Pool(MaxSigned, Signed);
    PoolingNhwcMaxUnsignedOp = "linalg.pooling_nhwc_max_unsigned": "nyxchw: nHWc,hw,nyxc", Pool(MaxUnsigned, Unsigned);
    PoolingNhwcMinOp = "linalg.pooling_nhwc_min": "nyxchw: nHWc,hw,nyxc", Pool(MinSigned, Signed);
    PoolingNhwcMinUnsignedOp = "linalg.pooling_nhwc_min_unsigned": "nyxchw: nHWc,hw,nyxc", Pool(MinUnsigned, Unsigned);
    PoolingNchwSumOp = "linalg.pooling_nchw_sum": "ncyxhw: ncHW,hw,ncyx", Pool(Add, Signed);
    PoolingNchwMaxOp = "linalg.pooling_nchw_max": "ncyxhw: ncHW,hw,ncyx", Pool(MaxSigned, Signed);
    PoolingNdhwcSumOp = "linalg.pooling_ndhwc_sum": "nzyxcdhw: nDHWc,dhw,nzyxc", Pool(Add, Signed);
    PoolingNdhwcMaxOp = "linalg.pooling_ndhwc_max": "nzyxcdhw: nDHWc,dhw,nzyxc", Pool(MaxSigned, Signed);
    PoolingNdhwcMinOp = "linalg.pooling_ndhwc_min": "nzyxcdhw: nDHWc,dhw,nzyxc", Pool(MinSigned, Signed);
}

impl FillOp {
    /// Builds the op that sets every element of `init` to `value`.
    ///
    /// # Panics
    /// If `value` is not of the element type.
    pub fn build(builder: &mut Builder, value: Value, init: Value) -> Op {
        build_copy_like::<Self>(builder, value, init)
    }
}

impl CopyOp {
    /// Builds the op that copies `input` to `init`.
    ///
    /// # Panics
    /// If the elements cannot be converted.
    pub fn build(builder: &mut Builder, input: Value, init: Value) -> Op {
        build_copy_like::<Self>(builder, input, init)
    }
}

fn build_copy_like<T: OpType>(builder: &mut Builder, input: Value, init: Value) -> Op {
    let types = [builder.ty(input), builder.ty(init)];
    let body = Body::Copy
        .get_implied_region(builder, T::DEF, &types, Signed)
        .expect("the caller gives elements of one type");
    structured_state::<T>(builder, &[input], &[init]).implied(body).build(builder)
}

/// Replaces a named elementwise op with the equivalent `linalg.elementwise`.
fn replace_with_elementwise(ir: &mut Module, op: Op) {
    let Some(view) = Structured::of(ir, op) else { return };
    let Apply(function) = view.structure.body else { return };
    let ctx = ir.ctx();
    let maps = maps_attr(ctx, view.operand_maps(ir).iter().cloned());
    let mut state = structured_state::<ElementwiseOp>(ir, view.inputs(ir), view.inits(ir));
    state.property("kind", function.attr(ctx)).property("indexing_maps", maps);
    state.attributes(ir.attribute_dictionary(op));
    if let Some(body) = ir.implied(op) {
        state.implied(body);
    } else {
        let body = ir.create_region();
        for block in ir.take_blocks(ir.regions(op)[0]) {
            ir.append_block(body, block);
        }
        state.region(body);
    }
    let replacement = state.build(&mut ir.before(op));
    let results = Values::from(ir.results(replacement));
    ir.replace_op(op, &results);
}

fn verify_fill(ir: &Module, op: Op) -> Result {
    verify::verify_structured(ir, op)?;
    let is_valid = ir.ty(ir.operand(op, 1)).element(ir.ctx()) == Some(ir.ty(ir.operand(op, 0)));
    ensure!(ir, op, is_valid, "requires a value of the element type of its init");
    Ok(())
}

fn verify_windows(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let def = ir.def(op);
    let Fixed(formula) = Structure::of(def).indexing else { return Ok(()) };
    let count = formula.window_count() as i64;
    for (property, steps) in def.properties.iter().zip(ir.properties(op)) {
        let is_list = |ty: Type| ty.shape(ctx) == Some(&[count]) && ty.element(ctx) == Some(Type::I64);
        let is_valid = steps.is_none_or(|steps| steps.as_dense(ctx).is_some_and(|steps| is_list(steps.ty())));
        ensure!(ir, op, is_valid, "requires '{}' to be {count} dense elements of type i64", property.name);
        let steps = steps.and_then(|steps| steps.as_dense(ctx));
        let is_nonzero =
            steps.is_none_or(|steps| (0..count as usize).all(|window| steps.bits(ctx, window) != 0));
        ensure!(ir, op, is_nonzero, "cannot have a zero among its '{}'", property.name);
    }
    verify::verify_structured(ir, op)
}
