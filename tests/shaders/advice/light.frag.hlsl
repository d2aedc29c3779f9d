cbuffer C : register(b0) { float4x4 view; float3 dir; float shine; float3 fogc; float start; float end; };
float4 main(float3 n : NORMAL, float d : TEXCOORD0) : SV_Target {
    float3 l = normalize(mul((float3x3)view, -dir));
    float fog = saturate((d - start) / (end - start));
    return float4(lerp(saturate(dot(n, l)).xxx, fogc, fog), 1);
}
