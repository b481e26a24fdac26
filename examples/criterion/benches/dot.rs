use criterion::{criterion_group, criterion_main, BenchmarkId, Criterion};
use std::hint::black_box;

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

fn dots(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("dot");
    for n in [1024_usize, 65536] {
        let (a, b) = (vec![2.0; n], vec![0.5; n]);
        assert_eq!(dot(&a, &b), n as f32);
        group.bench_function(BenchmarkId::from_parameter(n), |bencher| {
            bencher.iter(|| dot(black_box(&a), black_box(&b)))
        });
    }
    group.finish();
}

criterion_group!(benches, dots);
criterion_main!(benches);
