//! The linear algebra that candle lacks.

use candle_core::{Device, Result, Tensor};

const POWER_ITERATIONS: usize = 30;
const GRADIENT_ITERATIONS: usize = 60;
/// Keeps a least-squares fit stable where there are few rows.
const RIDGE: f64 = 0.1;

/// Scales `vector` to length 1, unless it is all zeros.
pub fn normalise(vector: &mut [f32]) {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
}

/// Centres the rows, and keeps at most `count` of the directions in which they vary most.
pub(crate) fn principal_components(rows: &Tensor, count: usize) -> Result<Tensor> {
    let centred = rows.broadcast_sub(&rows.mean_keepdim(0)?)?;
    if centred.dim(1)? <= count {
        return Ok(centred);
    }
    let covariance = centred.t()?.matmul(&centred)?;
    let mut basis = covariance.narrow(0, 0, count)?;
    for _ in 0..POWER_ITERATIONS {
        basis = Tensor::new(orthonormal(basis.matmul(&covariance)?.to_vec2()?), &Device::Cpu)?;
    }
    centred.matmul(&basis.t()?)
}

/// By the Gram-Schmidt process.
fn orthonormal(mut rows: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    for at in 0..rows.len() {
        let (done, rest) = rows.split_at_mut(at);
        for earlier in done {
            let shared: f32 = rest[0].iter().zip(&*earlier).map(|(one, other)| one * other).sum();
            rest[0].iter_mut().zip(&*earlier).for_each(|(value, other)| *value -= shared * other);
        }
        normalise(&mut rest[0]);
    }
    rows
}

/// The matrix that takes `inputs` nearest to `outputs`, by conjugate gradients on every column at once.
pub(crate) fn least_squares(inputs: &Tensor, outputs: &Tensor) -> Result<Tensor> {
    let gram = inputs.t()?.matmul(inputs)?;
    let dot = |one: &Tensor, other: &Tensor| (one * other)?.sum_keepdim(0)? + f64::from(f32::EPSILON);
    let mut residual = inputs.t()?.matmul(outputs)?;
    let (mut solution, mut direction) = (residual.zeros_like()?, residual.clone());
    for _ in 0..GRADIENT_ITERATIONS {
        let (image, error) = ((gram.matmul(&direction)? + (&direction * RIDGE)?)?, dot(&residual, &residual)?);
        let step = (&error / dot(&direction, &image)?)?;
        solution = (solution + direction.broadcast_mul(&step)?)?;
        residual = (residual - image.broadcast_mul(&step)?)?;
        direction = (&residual + direction.broadcast_mul(&(dot(&residual, &residual)? / error)?)?)?;
    }
    Ok(solution)
}
