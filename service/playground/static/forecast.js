export function forecastView() {}
