/* A GPU's UUID as nvidia-smi and CUDA_VISIBLE_DEVICES write it. */
#pragma once

#define CUSHIM_UUID_TEXT_SIZE 41
void cushim_uuid_text(const unsigned char uuid[16], char text[CUSHIM_UUID_TEXT_SIZE]);
