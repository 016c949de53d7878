// Written by `generator.rs`.

agree! {
    |x, y, z, i, j, m, n, table|

    programs_that_give_f32: f32 within 0 [
        {
            let mut f = z; let mut k = i; let mut u = n;
            u = u.wrapping_add((m as usize).wrapping_add(table.len()).count_ones());
            if (!(y < 0.0_f32)) { f -= f.floor().round(); } else { k %= (i % j).wrapping_add((k >> (n % 32))) | 1; }
            k ^= ((k ^ 2147483647_i32) / ((7_i32 / 4 - i / 4) | 1));
            f + ((m as f32) + (z.min(0.1_f32) + 0.0))
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            f += ((5000000000_usize % table.len().max(1)) as f32);
            f *= (-f).round();
            if (!(u > 4294967295_u32)) { f -= (1.0_f32.max(z) + 0.0).mul_add((f.min(x) + 0.0), (1.0_f32 * 0.1_f32)); } else { k %= (5000000000_usize as i32).wrapping_add(((j as usize) as i32)) | 1; }
            f + (if ((f != f) && (x < y)) { (u as f32) } else { (u as f32) })
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            while u > 9 && ((2147483647_i32 % j) <= (5000000000_usize as i32)) { u /= 16; f /= (-y).floor(); }
            for turn in -2..=1 { k = k.wrapping_add(turn ^ ((j as usize) as i32)); if ((m as usize).wrapping_add((j as usize)) < (k as usize)) { break; } }
            u >>= ((table.len() >> 20) as u32).wrapping_sub(((5000000000_usize >> 20) as u32)) % 9;
            f + 1e-40_f32.round().floor()
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            for turn in -2..=1 { k = k.wrapping_add(turn ^ (j.wrapping_add(k) / 4 - (0.0_f32 as i32) / 4)); if ((i / (i | 1)) <= i.wrapping_mul(7_i32)) { break; } }
            while u > 9 && ((if (i < 0) { 1.0_f32 } else { 1.0_f32 }) >= (0.0_f32 - f)) { u /= 16; f /= 0.0_f32.round().floor(); }
            k ^= ((if (x < y) { f } else { 0.0_f32 }) as i32);
            f + (f.floor().min(f.abs().sqrt()) + 0.0)
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            for turn in -2..=1 { k = k.wrapping_add(turn ^ table[((m as usize) % table.len().max(1)) % 5]); if (table.len().count_ones() > (4294967295_u32 << ((-1_i32) & 31))) { break; } }
            for turn in 0..((1e30_f32 < x) as u32) % 5 { if ((4294967295_u32 > u) && (i <= k)) { continue; } f += ((3_u32 << (k & 31)) as f32); u ^= turn; }
            u >>= ((5000000000_usize >> 20) as u32).wrapping_sub((!u)) % 9;
            f + ((1e-40_f32 + 1e30_f32) / ((j as usize) as f32))
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            f += 0.1_f32.floor().round();
            f *= (1.0_f32.abs().sqrt() + (f.min(x) + 0.0));
            u = u.wrapping_add(((j as usize).count_ones() << ((k ^ k) & 31)));
            f + (x / 1e30_f32).powi(k.max(7_i32) % 5)
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            u >>= ((table.len() >> 20) as u32).wrapping_sub((u / u.max(1))) % 9;
            for turn in 0..((((j as usize) / (m as usize).max(1)) >> 20) as u32) % 5 { if (!((f != f) || (f != f))) { continue; } f += (x / x).powi((y as i32) % 5); u ^= turn; }
            k ^= ((u as i32) % ((if (x < y) { k } else { k }) | 1));
            f + ((f / 1e-40_f32) / ((j as usize) as f32))
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            for turn in -2..=1 { k = k.wrapping_add(turn ^ (k >> (3_u32 % 32)).wrapping_mul((if (i < 0) { (-768_i32) } else { (-1_i32) }))); if (!((m as usize) < 5000000000_usize)) { break; } }
            u = u.wrapping_add((((x < y) || (x < y)) as u32));
            for turn in 0..((f >= (-7.0_f32)) as u32) % 5 { if (((x < y) as u32) > (f as u32)) { continue; } f += (-(if (i < 0) { z } else { 1e30_f32 })); u ^= turn; }
            f + ((j as usize) as f32).round()
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            u >>= ((j as usize).count_ones() % u.wrapping_mul(u).max(1)) % 9;
            for turn in 0..(((j as usize) >> 20) as u32).wrapping_sub(m.wrapping_mul(u)) % 5 { if (z.abs().sqrt() != (1e-40_f32.max(f) + 0.0)) { continue; } f += ((1.0_f32 + z) * (0.1_f32 - x)); u ^= turn; }
            k ^= ((-1_i32).wrapping_mul((-1_i32)) >> ((((m as usize) >> 20) as u32) % 32));
            f + ((-7.0_f32).mul_add(0.1_f32, f) / ((-7.0_f32) / 0.1_f32))
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            f += ((0.0_f32 + 1.0_f32) / (x - z));
            f *= (((j as usize) as f32) + (y % f));
            k ^= (f.mul_add(y, 0.1_f32) as i32);
            f + ((1e-40_f32 % z) - (n as f32))
        },
    ]

    programs_that_give_u32: u32 within 0 [
        {
            let mut f = z; let mut k = i; let mut u = n;
            f += (-1e30_f32).floor();
            u = u.wrapping_add((((i < 0) || (x < y)) as u32));
            k ^= ((if (i < 0) { j } else { 7_i32 }) % j);
            u ^ k as u32 ^ f as u32 ^ (((-768_i32) as u32) % (2147483647_i32 as u32).max(1))
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            f += (((j as usize) as i32) as f32);
            u = u.wrapping_add((!table.len().count_ones()));
            if (((f != f) || (x < y)) && (!(x < y))) { f -= (if (j <= 7_i32) { (1e30_f32 * 0.1_f32) } else { 0.1_f32.mul_add(z, 0.0_f32) }); } else { k %= (((j as usize) as i32) ^ (i % j)) | 1; }
            u ^ k as u32 ^ f as u32 ^ (((i < 0) as u32) << (((-1_i32) / (i | 1)) & 31))
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            u >>= ((k / 4 - k / 4) as u32) % 9;
            for turn in -2..=1 { k = k.wrapping_add(turn ^ (k >> (m % 32)).max(k.max(k))); if ((5000000000_usize as i32) <= (table.len() as i32)) { break; } }
            u = u.wrapping_add((!table.len().count_ones()));
            u ^ k as u32 ^ f as u32 ^ ((n as i32) as u32)
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            if ((if (f != f) { k } else { k }) <= j.wrapping_mul(k)) { f -= ((j as usize) as f32); } else { k %= (3_u32.wrapping_mul(u) as i32) | 1; }
            f *= ((-1e30_f32).max((0.1_f32 * y)) + 0.0);
            while u > 9 && (((f != f) && (i < 0)) || (f >= 0.1_f32)) { u /= 16; f /= (-0.0_f32).floor(); }
            u ^ k as u32 ^ f as u32 ^ (5000000000_usize % table.len().max(1)).count_ones()
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            f += ((z * 1e30_f32) + ((-7.0_f32) % 0.1_f32));
            for turn in -2..=1 { k = k.wrapping_add(turn ^ ((5000000000_usize << (n % 64)) as i32)); if ((2147483647_i32 / (j | 1)) <= (f as i32)) { break; } }
            for turn in 0..(u.wrapping_sub(4294967295_u32) / (4294967295_u32 | m).max(1)) % 5 { if ((if (f != f) { 7_i32 } else { i }) <= (k >> (3_u32 % 32))) { continue; } f += (y.mul_add(1.0_f32, 0.1_f32) % 1e-40_f32.mul_add(f, f)); u ^= turn; }
            u ^ k as u32 ^ f as u32 ^ ((!n) << ((i ^ i) & 31))
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            for turn in 0..(((f != f) || (f != f)) as u32) % 5 { if (!((j as usize) < (j as usize))) { continue; } f += ((m as usize).wrapping_mul(table.len()) as f32); u ^= turn; }
            u = u.wrapping_add(((u | n) / (3_u32 / n.max(1)).max(1)));
            u >>= 5000000000_usize.wrapping_add(table.len()).count_ones() % 9;
            u ^ k as u32 ^ f as u32 ^ ((j as usize) / table.len().max(1)).count_ones()
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            for turn in 0..((0.1_f32 % f) as u32) % 5 { if ((5000000000_usize / table.len().max(1)) < (m as usize).wrapping_add(5000000000_usize)) { continue; } f += ((2147483647_i32 / ((-1_i32) | 1)) as f32); u ^= turn; }
            f *= ((f - 0.0_f32) % (3_u32 as f32));
            u = u.wrapping_add(((!m) % (j as u32).max(1)));
            u ^ k as u32 ^ f as u32 ^ (4294967295_u32 | n).wrapping_sub((3_u32 << (7_i32 & 31)))
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            u >>= n.wrapping_mul(u).wrapping_sub(((i < 0) as u32)) % 9;
            if (!((f != f) || (f != f))) { f -= ((z % f) / 0.0_f32.powi(2147483647_i32 % 5)); } else { k %= ((k / (i | 1)) / 4 - (if (x < y) { j } else { (-768_i32) }) / 4) | 1; }
            while u > 9 && ((7_i32 as f32) >= (z / (-7.0_f32))) { u /= 16; f /= ((f * y) * (1.0_f32 + z)); }
            u ^ k as u32 ^ f as u32 ^ (m as usize).wrapping_add((j as usize)).count_ones()
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            u = u.wrapping_add(((table.len().wrapping_mul(table.len()) >> 20) as u32));
            for turn in 0..((!(f != f)) as u32) % 5 { if ((u / 4294967295_u32.max(1)) > ((5000000000_usize >> 20) as u32)) { continue; } f += (if (f != f) { 0.0_f32 } else { x }).floor(); u ^= turn; }
            k ^= (table[(m as usize) % 5] / 4 - j.wrapping_mul(i) / 4);
            u ^ k as u32 ^ f as u32 ^ n.wrapping_sub(n).wrapping_sub((((j as usize) >> 20) as u32))
        },
        {
            let mut f = z; let mut k = i; let mut u = n;
            u >>= ((-768_i32) as u32).wrapping_sub((m % u.max(1))) % 9;
            if (!((f != f) || (x < y))) { f -= ((0.1_f32 * (-7.0_f32)) + (f / 0.0_f32)); } else { k %= ((2147483647_i32 / 4 - 7_i32 / 4) / ((k % j) | 1)) | 1; }
            k ^= ((table.len() / (m as usize).max(1)) as i32);
            u ^ k as u32 ^ f as u32 ^ (((z as usize) >> 20) as u32)
        },
    ]
}
