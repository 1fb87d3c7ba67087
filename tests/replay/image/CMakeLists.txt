vkscope_test(image_test SOURCES picture_test.cpp texels_test.cpp LINK replay_image replay_api PNG::PNG)
