// What the `modexp` problem is told besides its numbers.

#pragma once

// How a product is brought below the modulus.
enum class Method {
    // With `%`.
    Remainder,
    // By an estimate of the quotient.
    Barrett,
    // By an exact division by 2^32. The modulus is odd.
    Montgomery,
};
